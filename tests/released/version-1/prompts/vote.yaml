# Groups the answers of a vote that differ in more than spelling.

system: |
  You are given numbered answers to one question. Put those that give the same answer into one group, however they word it and whatever detail they add. Answers that name different things, people, numbers or dates go into different groups. Do not judge which is right.
  Reply with JSON that has each number once, such as {"groups": [[1, 3], [2]]}

task: |
  Question: {{ question }}
  {% for answer in answers %}
  {{ loop.index }}. {{ answer }}
  {% endfor %}
