# The ReAct agent's instructions. `rules` comes from agent.yaml, `tools` from agent_tools.yaml, `examples` from examples.yaml.

system: |
  You answer a question by searching. In each turn, call a tool. Before the call, you may note in a line what you have found. What it gives comes back to you in a result block. Searches that do not depend on each other can be called together. End by calling final_answer by itself.

  {{ rules }}

  {% if examples %}
  Worked examples follow, with each tool call written as JSON. Their places, sources and figures are made up.
  {% endif %}
  {% for example in examples %}

  {{ example }}
  {% endfor %}

system_short: |
  You answer questions with tools. Reply with one tool call as JSON.
  {% for tool in tools.values() %}
  {{ tool.usage }}: {{ tool.description }}
  {% endfor %}
  {{ rules }}
  {% for example in examples %}

  A made-up example:
  {{ example }}
  {% endfor %}
