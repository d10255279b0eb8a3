# Worked examples. Those most like the question go into the agent's prompt.
# A model wrote them. Their places, works, sources and figures are made up, and none comes from a benchmark.
#
# A step has a `tool` with its `arguments`, which both agents can show, or only `code`, which makes the example
# the code agent's alone. `cues` are more words that questions of the same kind use.

full:
  - question: In which year did the Harnwick tide mill close?
    cues: what when who where was date day month name
    steps:
      - tool: open_search
        arguments: {query: Harnwick tide mill closed year}
        result: |
          ## Harnwick Tide Mill https://heritage.example.org/harnwick-mill
          [1] The mill ground flour until 1957, when the last miller shut the sluice for good.
      - tool: final_answer
        arguments: {answer: "The Harnwick tide mill closed in 1957 [1]."}

  - question: Which river flows through the town where the maker of the Orlo bicycle was founded?
    cues: whose that of the birthplace author director founder located spouse country city
    steps:
      - thought: First the maker and its town, then the river.
        tool: think
        arguments:
          thought: Two facts, and the second depends on the first.
          open_questions: ["Where was the Orlo's maker founded?", "Which river flows through that town?"]
      - tool: open_search
        arguments: {query: Orlo bicycle maker founded town}
        result: |
          ## Orlo (bicycle) https://cycles.example.org/orlo
          [1] The Orlo was built by Tessmark Works, founded in Brevenau in 1921.
      - thought: The maker was founded in Brevenau [1].
        tool: open_search
        arguments: {query: Brevenau river}
        result: |
          ## Brevenau https://atlas.example.org/brevenau
          [2] Brevenau lies on both banks of the Ulme.
      - tool: final_answer
        arguments: {answer: "The Ulme flows through Brevenau [2], where Tessmark Works was founded [1]."}

  - question: How many days passed between the launch and the loss of the airship Corvel?
    cues: how old how long years older age difference before after apart much taller percent times
    steps:
      - tool: open_search
        arguments: {query: airship Corvel launch date loss date}
        result: |
          ## Corvel https://aviation.example.org/corvel
          [1] Launched on 3 March 1926, the Corvel was wrecked in a gale on 19 November 1927.
      - thought: Both dates are in [1]. Code does the sum.
        tool: calculate
        arguments:
          code: |-
            from datetime import date
            print((date(1927, 11, 19) - date(1926, 3, 3)).days)
        result: "626"
      - tool: final_answer
        arguments: {answer: "626 days passed. The Corvel was launched on 3 March 1926 and lost on 19 November 1927 [1]."}

  - question: What is the current fare on the Skerrow ferry?
    cues: latest newest now today recent still price version this year
    steps:
      - tool: open_search
        arguments: {query: Skerrow ferry fare}
        result: |
          ## Island trip tips https://forum.example.net/t/4471 (2019-06-02)
          [1] We paid 6 crowns each for the ferry.
          ## Skerrow Ferry Company https://ferry.example.com/fares
          [2] (search snippet) Fares and timetables for the crossing.
      - thought: The forum post is old. The operator's own page counts for more.
        tool: read_page
        arguments: {url: "https://ferry.example.com/fares", goal: adult single fare and since when}
        result: |
          ## Skerrow Ferry Company https://ferry.example.com/fares
          [3] Since this spring an adult single has cost 9 crowns.
      - tool: final_answer
        arguments: {answer: "An adult single costs 9 crowns, according to the operator [3]."}

  - question: What colour was the cover of the first issue of the Pellam Quarterly?
    cues: exact middle name serial number first original
    steps:
      - tool: open_search
        arguments: {query: Pellam Quarterly first issue cover colour}
        result: |
          ## Pellam Quarterly https://journals.example.org/pellam
          [1] The Quarterly first appeared in 1908 and ran for 31 issues.
      - thought: That does not give the colour. One more try, in other words.
        tool: open_search
        arguments: {query: Pellam Quarterly 1908 number 1 wrappers description}
        result: No results for this query.
      - tool: final_answer
        arguments: {answer: "NOT_FOUND No source that I found describes the cover of the first issue."}

  - question: Wie hoch ist der Leuchtturm von Marlenoog?
    cues: wer was wann wo welche quel quelle qui est cuál quién qué el la de
    steps:
      - tool: open_search
        arguments: {query: Leuchtturm Marlenoog Höhe}
        result: |
          ## Marlenoog Light https://lights.example.org/marlenoog
          [1] The brick tower is 41 m tall.
      - thought: The source is in English, but the question is in German.
        tool: final_answer
        arguments: {answer: "Der Leuchtturm von Marlenoog ist 41 m hoch [1]."}

  - question: How many of the bridges over the Ulme are longer than 200 m?
    cues: count number of total most least highest lowest longest rank list table average top
    steps:
      - tool: open_search
        arguments: {query: list of bridges over the Ulme length}
        result: |
          ## Bridges of the Ulme https://atlas.example.org/ulme-bridges
          [1] Bridge|Opened|Length (m)
          Mill Bridge|1888|96
      - thought: A search shows only some rows. To count, I need them all.
        code: |-
          tables = page_tables("https://atlas.example.org/ulme-bridges")
          for table in tables:
              print(table["source"], table["columns"], len(table["rows"]), table["rows"][:1])
        result: "[2] ['Bridge', 'Opened', 'Length (m)'] 23 [{'Bridge': 'Mill Bridge', 'Opened': '1888', 'Length (m)': '96'}]"
      - code: |-
          long = [row for row in tables[0]["rows"] if float(row["Length (m)"].replace(",", "")) > 200]
          final_answer(f"{len(long)} of the bridges are longer than 200 m [2].")

  - question: Which opened first, the Brevenau observatory or the Skerrow aquarium?
    cues: compare both or and each larger earlier same versus
    steps:
      - thought: The two searches do not depend on each other.
        code: |-
          for found in search_all(["Brevenau observatory opened", "Skerrow aquarium opened"]):
              print(found)
        result: |
          ## Brevenau Observatory https://sky.example.org/history
          [1] The observatory opened in 1934.
          ## About us https://aquarium.example.com/about
          [2] We first opened our doors in 1929.
      - tool: final_answer
        arguments: {answer: "The Skerrow aquarium opened first, in 1929 [2]. The observatory followed in 1934 [1]."}

  - question: Which of the countries on the Amber Rally's route are landlocked?
    cues: among those which of the are kind type category
    steps:
      - tool: open_search
        arguments: {query: Amber Rally route countries}
        result: |
          ## Amber Rally https://rally.example.org/route
          [1] The route crosses Poland, Slovakia, Hungary and Croatia.
      - thought: The countries are in [1]. Having no coast is common knowledge, so I leave that function undefined.
        code: |-
          print([country for country in ["Poland", "Slovakia", "Hungary", "Croatia"] if is_landlocked(country)])
        result: "['Slovakia', 'Hungary']"
      - tool: final_answer
        arguments: {answer: "Slovakia and Hungary, of the four countries on the route [1]."}

# For small models, which get one.
short:
  - question: In which year did the Harnwick mill close?
    cues: when what date day month how many much number
    steps:
      - tool: open_search
        arguments: {query: "In which year did the Harnwick mill close?"}
        result: "[1] The Harnwick mill was built in 1790 and ground flour until 1957."
      - tool: final_answer
        arguments: {answer: "The Harnwick mill closed in 1957 [1]."}

  - question: Who made the Orlo bicycle?
    cues: whom whose where name called company city
    steps:
      - tool: open_search
        arguments: {query: "Who made the Orlo bicycle?"}
        result: "[1] The Orlo, a folding bicycle, was built by Tessmark Works."
      - tool: final_answer
        arguments: {answer: "Tessmark Works made the Orlo bicycle [1]."}
