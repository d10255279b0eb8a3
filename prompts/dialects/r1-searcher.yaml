# R1-Searcher
version: 1
sign: <\|begin_of_query\|>|<answer>
system: >-
  A user asks a question, and the assistant answers it. The assistant reasons between <think> and </think>, and then
  gives only the final answer between <answer> and </answer>. While it reasons, it may look up what it is unsure of by
  writing <|begin_of_query|> keywords <|end_of_query|>. A query has keywords only, and asks for a single fact. The
  results follow as <|begin_of_documents|> ... <|end_of_documents|>.
prefill: <think>
template: "{{ messages[0].content }}\n\nUser:{{ messages[1].content }}\nAssistant: {{ messages[2].content }}"
results_in: same_turn
call: [<|begin_of_query|>, <|end_of_query|>]
answer: [<answer>, </answer>]
stop: [<|im_end|>, <|endoftext|>, <|end_of_query|>, </answer>]
removed_from_query: ['"', "'", "..."]
trims: true
result: "\n\n<|begin_of_documents|>\n{{ output or 'None' }}<|end_of_documents|>\n\n"
tools:
  search:
    does: search
    output: "{% for one in documents %}({{ loop.index }}){{ one.title }} {{ one.text }}\n{% endfor %}"
max_turns: 9
result_tokens: 700
reply_tokens: 512
temperature: 0
