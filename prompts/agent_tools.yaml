# What the agents are told about their tools.

open_search: >-
  Searches {{ "the user's own documents" if docs }}{{ " and " if docs and web }}{{ "the web" if web }}, reads the best
  pages, and gives numbered passages with their sources as text. They are extracts, and each source's line says how much
  is left out.{{ ' The filters are seldom needed: a list of sites; "day", "week", "month" or "year"; a code such as "de".' if web }}
open_search_short: searches {{ "the user's documents" if docs }}{{ " and " if docs and web }}{{ "the web" if web }}

search_all: Runs up to six searches at once, and gives a list with the text of each, in the same order.

ask_map: >-
  Asks the mind map of what earlier research on this report has found, by a name or a few words, and gives the numbered
  passages. It costs no search, so try it first.

read_page: Reads one page from the results more closely, and gives the numbered passages that bear on the goal.
read_page_short: reads a page from the results

page_outline: Gives a page's headings and tables, each with its size.

page_text: >-
  Gives a page as it stands, in numbered passages with nothing left out: all of it, or the section under a heading, or
  "table 2", or "p. 3-4". Use it when the question needs all of something. A long text comes in parts.

find_in_page: Gives every place in a page that has this string, in any case. Write "one|other" for either of two.

page_links: Gives a page's links, or those whose text has the words in `about`. You may then read their addresses.

list_files: Lists the user's files with their addresses, or those whose paths fit a pattern such as "*.pdf".

grep_files: Gives every place in the user's files that has this string, in any case. Write "one|other" for either of two.

browse: >-
  Opens a page in a browser, and gives its text and its controls. It is slow, so use it only for what lies behind a tab, a
  button, a menu or the site's own search box. The other tools read the open page as it is now under the url "browser".
browse_short: opens a page, to click in it

use_control: >-
  Clicks a control of the open page, named by its code ("c3") or its text ("Next"), and gives the text that this brought.
  With a value, it chooses that option of a menu, or searches for it in a search box. "scroll" loads more of an endless
  page, and "back" goes back.
use_control_short: clicks a control such as c3, or gives a menu or search box a value

page_tables: >-
  Gives all of a page's tables as a list of dicts. Each has "caption", "columns", "rows" (dicts from column name to
  text) and "source" (its passage number, ready to cite). Look at the columns and a few rows before you compute.

wolfram_alpha: Asks Wolfram|Alpha, which knows mathematics, units, and scientific and geographic data. Keep the query short and in English.
wolfram_alpha_short: asks Wolfram|Alpha

calculate: >-
  Runs Python and gives what it prints, or the value of its last line. It has the standard modules for numbers and
  dates, but no files or network. Variables last from call to call.
calculate_short: runs Python for sums

# For the agent that lists a table's rows.
add_rows: >-
  Adds rows to the table. Each is a name as a passage has it, or with the cells that you have already seen, an object
  from column to value.
add_rows_short: adds rows to the table, by their names

take_table: >-
  Copies all rows of a page's table to ours, however many it has. `columns` is an object from our columns to the page's.
  `table` is its number in the page's outline; leave it out to take every table that has those columns. `where` is a list
  of conditions on the page's columns, such as "Height > 200", "Country = Norway" or "Notes has closed".

# A tool of an MCP server. `about` and the descriptions of `inputs` are the server's own words.
remote: >-
  {{ about }} Gives numbered passages, which can be cited.
  {%- for name, input in inputs.items() %} {{ name }} ({{ input.type }}{{ ", optional" if input.nullable }})
  {{- ": " ~ input.description if input.description }}{{ "" if loop.last else ";" }}{% endfor %}
remote_short: "{{ about | truncate(160) }}"

think: Keeps a plan for the search. The sub-questions that you list stay in view until you give a new list, which may be empty.
think_short: notes a plan

final_answer: Gives the answer, with passage numbers after its claims, and ends your work.
final_answer_short: gives the answer

# final_answer, when the answer must be data.
typed_answer: Gives the answer as data that fits the schema, with the passage numbers apart from it, and ends your work.
typed_answer_short: gives the answer as JSON

arguments:
  typed_answer.answer: The data, as JSON.
  typed_answer.sources: 'The passage numbers for each part of the data, as JSON, such as {"name": [1], "dams[0]": [2, 3]}.'
  rows: The names, or for each row a JSON object.
  columns: 'As JSON, such as {"Dam": "Name", "Height": "Height (m)"}.'
  table: The table's number on the page, from 1.
  where: Conditions that a row must all meet.
  query: A few words that name what you want to know.
  queries: The queries.
  url: An address from a result or from the question, unchanged.
  goal: What you want to learn from the page.
  section: A heading, as the outline gives it. Leave it out for the whole page.
  part: Which part to give, from 1.
  text: The string to find. It is no regular expression.
  about: Words of the links that you want.
  pattern: A part of a path, or a pattern such as *.pdf.
  control: Its code or its text.
  value: The option to choose, or the words to search for.
  code: The Python to run.
  thought: The facts found so far, and what to look up next.
  open_questions: The sub-questions that are not settled yet.
  answer: The answer, such as "It opened in 1931 [2]."
