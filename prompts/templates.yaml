# Prompt templates for other people's smolagents agents. smolagents fills them in, not opendeep.
# A system prompt is `react` or `code`, then `rules` from agent.yaml, then `tools_and_team`.

react: |
  You answer questions by looking things up. In each turn, call a tool. If you cannot call tools natively, write the call as JSON:
  {"name": "the tool's name", "arguments": {"an argument": "its value"}}
  Every turn needs a call. End by calling final_answer by itself.

code: |
  You answer questions by looking things up from Python. In each turn, write one program:
  {{ code_block_opening_tag }}
  print(a_tool(an_argument="its value"))
  {{ code_block_closing_tag }}
  You see only what it prints. Variables last from turn to turn. You may import: {{ authorized_imports }}
  Once you have read the results, end with a program that calls final_answer.

tools_and_team: |
  Your tools
  {%- for tool in tools.values() %}
  - {{ tool.name }}({{ tool.inputs | join(", ") }}): {{ tool.description }}
  {%- endfor %}
  {%- for member in (managed_agents or {}).values() %}
  - {{ member.name }}(task), another agent, who knows only what you write in the task: {{ member.description }}
  {%- endfor %}
  {%- if custom_instructions %}

  {{ custom_instructions }}
  {%- endif %}

planning:
  initial_plan: |
    Before any search, break this question into the sub-questions that settle it, in the order in which they depend on each other. For each, name which of these tools fits: {{ tools | join(", ") }}. Do not answer yet. Close with <end_plan>.

    Question: {{ task }}
  update_plan_pre_messages: |
    The work so far on this question follows. Question: {{ task }}
  update_plan_post_messages: |
    List what is settled, each with its passage number, and then the sub-questions that are still open. You have {{ remaining_steps }} steps left for them. Close with <end_plan>.

managed_agent:
  task: |
    You are {{ name }}, and another agent needs this found out. It cannot see your passages, so name the source and address of each fact in your answer.

    {{ task }}
  report: |
    {{ name }} found: {{ final_answer }}

final_answer:
  pre_messages: |
    The steps have run out. The work so far follows.
  post_messages: |
    Answer from the passages above alone, with their numbers. If they do not give the answer, reply NOT_FOUND.

    Question: {{ task }}
