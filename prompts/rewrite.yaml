# Turns one query into several. Values: query, count, today.
ask: |
  Today is {{ today }}. Someone is searching the web for this:

  {{ query }}

  Write {{ count }} other search {{ "query" if count == 1 else "queries" }} that could find the same information on
  pages that the first would miss. Use the words that such a page would use, spell out abbreviations, and try one part
  of the question alone if it has several. Keep every name, number and date, keep the language, and guess no answer.

  Reply with JSON only: {"queries": ["...", "..."]}

# For a model with DeepRetrieval in its name, which thinks and then gives one query. Values: query.
one_query: |
  You write queries for a keyword search of the web. Work out what would find the information between <think> and
  </think>. Then give the query as JSON between <answer> and </answer>, as in <answer>{"query": "..."}</answer>. It may
  use AND, OR and brackets.

  The information wanted: {{ query }}
