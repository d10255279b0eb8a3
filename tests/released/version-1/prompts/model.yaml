# What opendeep says to any model about the form of its replies.

# After a reply that should have been JSON and could not be repaired.
json_again: |
  That reply could not be used: {{ problem }}.
  Reply again with one JSON value and nothing else. It must fit this schema; do not repeat the schema itself:
  {{ schema }}

# Added to the system message of an embedded model, whose reply is then held to this form.
tools: |
  Tools:
  {% for tool in tools %}
  - {{ tool.name }}({{ tool.get("parameters", {}).get("properties", {}) | join(", ") }}): {{ tool.get("description", "") }}
  {% endfor %}
  Reply with one tool call, as JSON: {"name": "<tool>", "arguments": {"<argument>": <value>}}
