# What an agent is told when a step goes wrong or an answer is sent back.

search_first: You have not looked anything up. Search first, then answer from the passages. Only if the question holds every fact that it needs, answer again now.
search_first_short: Search first, with open_search.

repair: |
  The passages do not support all of your answer:
  {% for claim, reason in claims %}
  - {{ claim }}{{ " (" ~ reason ~ ")" if reason }}
  {% endfor %}
  Correct it, cite the passage that says so, search for one, or leave the claim out. For a figure that you worked out, say what it is and cite the passages of its inputs. Then answer again.
repair_short: |
  The results do not say: {{ claims[0][0] }}
  Answer again with what a passage says, or search again.

does_not_fit: |
  That does not fit the schema: {{ problems }}
  Answer again with data that fits it, and with null for what no passage gives.

not_good_enough: |
  That does not answer the question yet: {{ problem }}
  Go on, then answer again.

nothing_new: That brought nothing new. Try other words or another page. If nothing is left to try, answer from what you have, or answer NOT_FOUND.
nothing_new_short: That brought nothing new. Do not repeat it.

no_output: Done, with no output.
output_cut: (The output is cut here. Print less.)
unusable_reply: That reply was empty or unreadable. Reply briefly with one action, in the form of the examples.
reply_cut: That reply was cut off at the limit on its length, so nothing of it was run. Write it again, shorter if you can. You now have more room.
result_for: "Results for: {{ about }}"

unknown_tool: There is no tool {{ name }}. Use one of {{ tools | join(", ") }}.
bad_arguments: "Wrong arguments for {{ usage }}: {{ problem }}"
too_many_queries: At most {{ most }} searches can run at once.
unknown_address: Refused, since that address stands in no result, page or question. Search for the page, then use its address unchanged.
no_such_link: The last search has no result with that number.
unreadable_page: "The page could not be read: {{ reason }}"

# Ends a part of a page's outline, text, matches or links.
part_of_page: >-
  ({% if kind == "find" %}{{ matches or "No" }} match{{ "" if matches == 1 else "es" }}. {% endif %}
  {%- if kind == "links" %}{{ matches or "No" }} link{{ "" if matches == 1 else "s" }}. {% endif %}
  {%- if part < parts %}This is part {{ part }} of {{ parts }}. For more, ask again with part={{ part + 1 }}.
  {%- elif parts > 1 %}This is the last of {{ parts }} parts.
  {%- else %}That is all.{% endif %})

# What an action in the browser gives.
screen: |
  {{ text or "That brought no new text." }}
  {% if text and not is_whole %}
  (The page has more text. Read all of it with the url "browser".)
  {% endif %}
  {% if tried_to_send %}
  (The page tried to send data, which is not allowed, so it may not have changed.)
  {% endif %}
  Controls:
  {{ controls or "none" }}
nothing_open: No page is open. Open one with browse first.
no_such_control: |
  The page has no such control that may be used. It has:
  {{ controls or "none" }}
no_such_option: "Give one of the menu's options as the value: {{ options }}"
bad_typing: Give the words to search for as the value, in at most {{ most }} characters.
no_typing: Typing into a page is not allowed while the user's own documents are searched too.
leads_to_file: "That leads to a file, which the browser does not open. Read it with read_page: {{ url }}"
too_many_actions: No more than {{ most }} actions can be made in the browser for one question.

program_error: |
  {{ error }}
  {% if line %}
  In: {{ line }}
  {% endif %}
time_limit: The program ran too long. It was stopped and all that it did is undone.
memory_limit: The program needed too much memory. It was stopped and all that it did is undone.
instead_of_endless: A generator runs to its end before its first item is used, so give it an end, or write a loop with `break`.
instead_of_arrays: Use lists, dicts and comprehensions instead, with `statistics`, `math` and `collections.Counter`.
instead_of_network: Code has no network. Search, and read pages, with the tools that you were given.
instead_of_dateutil: Use `datetime` instead. Count years and months from `.year` and `.month`, get the day of the year with `strftime("%j")`, and write a time zone as `timezone(timedelta(hours=2))`.
instead_of_module: Write that part in plain Python. You have math, statistics, decimal, fractions, datetime, calendar, re, string, json, csv, itertools, functools, operator, heapq, bisect and collections, each with its common names.
instead_of_files: Code has no files. Keep data in variables, and read pages with the tools that you were given.
instead_of_subclass: Raise a built-in exception such as ValueError, and hold a dict or list in a variable instead of subclassing it.
instead_of_decorators: Write a plain method or function instead.
instead_of_ordering: Compare a field of the objects instead, or pass `key=`.
instead_of_feature: The interpreter lacks this. Write it with plain functions, loops, lists and dicts.
not_available: "{{ name }} is not available. Import it if it is in a module that you have, or do without it."
no_such_tool: There is no function {{ name }}. To look something up, use open_search or read_page.

emulated: |
  Supplied by a language model, so neither computed nor sourced:
  {% for call, value in values[:12] %}
  {{ call }} = {{ value }}
  {% endfor %}
  {% if values[12:] %}
  and {{ values | length - 12 }} more
  {% endif %}
emulation_failed: The value of {{ call }} is not known. Look it up or compute it.
emulation_after_failure: "{{ name }} is not defined, and cannot stand in for a step that failed."
too_many_emulations: No more than {{ most }} calls of undefined functions can be answered for one question.

not_in_map: The other researchers have found nothing on this, so search for it.
