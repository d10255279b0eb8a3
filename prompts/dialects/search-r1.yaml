# Search-R1
version: 1
sign: <search>|<answer>
user: |
  Work out the answer to the question below. Each time you learn something, reason about it between <think> and </think>. When you lack a fact, look it up by writing <search> your query </search>, and the best results will follow between <information> and </information>. Search as often as you need. When you know the answer, give it without explanation between <answer> and </answer>, as in <answer> Lisbon </answer>. Question: {{ question }}{{ "" if question.endswith("?") else "?" }}
results_in: same_turn
call: [<search>, </search>]
answer: [<answer>, </answer>]
stop: [</search>]
result: "\n\n<information>{{ output.strip() }}</information>\n\n"
tools:
  search:
    does: search
    output: "{% for one in documents %}Doc {{ loop.index }}(Title: \"{{ one.title }}\") {{ one.text }}\n{% endfor %}"
invalid: "\nWhat I just wrote was no valid action. To search, I put a query between <search> and </search>. To answer, I put the answer between <answer> and </answer>. I will try once more.\n"
max_turns: 5
documents: 3
result_tokens: 420
reply_tokens: 1024
temperature: 0.7
