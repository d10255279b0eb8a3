# Follows the question when the answer must be data. `schema` is a JSON schema, as text.

instruction: |
  Give the answer as data that fits this JSON schema, in place of a sentence:
  {{ schema }}
  Take every value from the passages, and write null for any that they do not give. Never guess one. Keep passage numbers out of the data, and give them in `sources`: final_answer(answer={"name": "…", "length": 12}, sources={"name": [1], "length": [3]}).

instruction_short: |
  The answer must be JSON for this schema, with null for what no passage gives:
  {{ schema }}
