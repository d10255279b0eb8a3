# What the agents are told about their tools.

open_search: >-
  Searches {{ "the user's own documents" if docs }}{{ " and " if docs and web }}{{ "the web" if web }}, reads the best
  pages, and gives numbered passages with their sources as text.
open_search_short: searches {{ "the user's documents" if docs }}{{ " and " if docs and web }}{{ "the web" if web }}

search_all: Runs up to six searches at once, and gives a list with the text of each, in the same order.

read_page: Reads one page from the results more closely, and gives the numbered passages that bear on the goal.
read_page_short: reads a page from the results

page_tables: >-
  Gives all of a page's tables as a list of dicts. Each has "caption", "columns", "rows" (dicts from column name to
  text) and "source" (its passage number, ready to cite). Look at the columns and a few rows before you compute.

wolfram_alpha: Asks Wolfram|Alpha, which knows mathematics, units, and scientific and geographic data. Keep the query short and in English.
wolfram_alpha_short: asks Wolfram|Alpha

calculate: >-
  Runs Python and gives what it prints, or the value of its last line. It has the standard modules for numbers and
  dates, but no files or network. Variables last from call to call.
calculate_short: runs Python for sums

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

arguments:
  query: A few words that name what you want to know.
  queries: The queries.
  url: An address from a result or from the question, unchanged.
  goal: What you want to learn from the page.
  code: The Python to run.
  thought: The facts found so far, and what to look up next.
  open_questions: The sub-questions that are not settled yet.
  answer: The answer, such as "It opened in 1931 [2]."
