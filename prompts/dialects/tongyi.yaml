# Tongyi DeepResearch
version: 1
sign: '<answer>|<tool_call>\s*\{\s*"name":\s*"(?:search|visit|google_scholar|PythonInterpreter)"'
system: |-
  You are a research assistant who investigates a question in depth, from several credible sources. When you have enough to answer, put the whole of your final answer between <answer> and </answer>.

  These functions can be called:
  <tools>
  {"type": "function", "function": {"name": "search", "description": "Searches the web for each query.", "parameters": {"type": "object", "properties": {"query": {"type": "array", "items": {"type": "string"}}}, "required": ["query"]}}}
  {"type": "function", "function": {"name": "visit", "description": "Reads pages, and returns what they say about the goal.", "parameters": {"type": "object", "properties": {"url": {"type": "array", "items": {"type": "string"}}, "goal": {"type": "string"}}, "required": ["url", "goal"]}}}
  {"type": "function", "function": {"name": "PythonInterpreter", "description": "Runs Python and returns what it prints. Leave the arguments empty, and put the program between <code> and </code> after the JSON, inside the call.", "parameters": {"type": "object", "properties": {}, "required": []}}}
  </tools>

  Write a call like this:
  <tool_call>
  {"name": <the function's name>, "arguments": <a JSON object>}
  </tool_call>

  Current date: {{ today }}
results_in: user
call: [<tool_call>, </tool_call>]
call_is_json: true
answer: [<answer>, </answer>]
stop: ["\n<tool_response>", <tool_response>]
result: "<tool_response>\n{{ output }}\n</tool_response>"
between_outputs: "\n=======\n"
tools:
  search:
    does: search
    output: "{% if documents %}A Google search for '{{ query }}' found {{ documents | length }} results:\n\n## Web Results\n{% for one in documents %}{{ '' if loop.first else '\n\n' }}{{ loop.index }}. [{{ one.title }}]({{ one.url }}){{ '\nDate published: ' ~ one.date if one.date }}\n\n{{ one.text }}{% endfor %}{% else %}Nothing was found for '{{ query }}', so try a more general query.{% endif %}"
  google_scholar:
    does: search
    output: "{% if documents %}A Google scholar for '{{ query }}' found {{ documents | length }} results:\n\n## Scholar Results\n{% for one in documents %}{{ '' if loop.first else '\n\n' }}{{ loop.index }}. [{{ one.title }}]({{ one.url }}){{ '\nDate published: ' ~ one.date if one.date }}\n\n{{ one.text }}{% endfor %}{% else %}Nothing was found for '{{ query }}', so try a more general query.{% endif %}"
  visit:
    does: read
    output: "The useful information in {{ url }} for user goal {{ goal }} as follows: \n\nEvidence in page: \n{{ text }}\n\nSummary: \n{{ best }}\n\n"
  PythonInterpreter:
    does: python
    output: "{{ 'stdout:\n' ~ text if text else 'Finished execution.' }}"
invalid: "<tool_response>\nThat was neither an answer nor a valid call. A call is JSON with \"name\" and \"arguments\", between <tool_call> and </tool_call>.\n</tool_response>"
exhausted: There is no room for more, so call no further tool. Think once more, and give your likeliest answer between <answer> and </answer>.
max_turns: 100
documents: 10
reply_tokens: 10000
temperature: 0.6
sampling: {top_p: 0.95, presence_penalty: 1.1}
