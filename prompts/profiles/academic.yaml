version: 1
description: A review of the literature, from arXiv, OpenAlex, PubMed and the sources in your settings.
sources: [arxiv, openalex, pubmed, configured]
preferred_domains: [arxiv.org, doi.org, aclanthology.org, openreview.net, ncbi.nlm.nih.gov, nature.com, science.org, edu]
search_seconds: 40 # arXiv allows one request in three seconds
guidance: >-
  This is a review of the literature. Prefer papers to articles about them, and name their authors and year. Keep a
  result together with the conditions under which it was measured. A paper on arXiv may not have been peer reviewed.
  Where a source is marked [RETRACTED], say so, and rest no conclusion on it.
outline:
  - heading: Background
    about: the problem, its definition and history, and why it matters
  - heading: Approaches
    about: the methods, models and techniques that papers propose, and how they differ
  - heading: Results
    about: what experiments, benchmarks and measurements show
  - heading: Limitations
    about: weaknesses, criticism, costs and problems that remain
