# ReSearch
version: 1
sign: <search>|<answer>
system: >-
  You solve questions step by step, with a search tool. Reason between <think> and </think>. Put a query between
  <search> and </search>, and its results will follow between <result> and </result>. End with the answer between
  <answer> and </answer>, and within that put the exact answer in \boxed{}. A reply looks like this: <think> reasoning
  </think> <search> a query </search> <result> what was found </result> <think> more reasoning </think> <answer> It is
  \boxed{the exact answer} </answer>
results_in: same_turn
call: [<search>, </search>]
answer: [<answer>, </answer>]
boxed: true
stop: [</search>]
result: " <result>\n{{ output }}\n</result>"
tools:
  search:
    does: search
    output: "{% for one in documents %}{{ '' if loop.first else '\n\n' }}\"{{ one.title }}\"\n{{ one.text }}{% endfor %}"
max_turns: 12
result_tokens: 700
reply_tokens: 1024
