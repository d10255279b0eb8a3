# The fixed words of a report, by language. A model wrote the translations. English stands in for what is missing.

en:
  name: English
  summary: Summary
  disagreements: Where sources disagree
  open_questions: Open questions
  sources: Sources
  doubts: Unsupported claims
  notes: Notes on this run
  no_evidence: The sources gave nothing on this.
  supported: "Claims supported by their sources: {count} of {total}."
  computed: "Computed: {count}."
  unchecked: "Checked by rule only: {count}."
  unsupported: "Unsupported, and marked with a question mark: {count}."
  no_report_not_found: "No report: the searches gave no evidence on this topic."
  no_report_outage: "No report: searches or pages did not work, which says nothing about whether there is evidence."
  no_report_budget: "No report: the budget ran out before any evidence was found."
  tried: "These were searched:"

zh:
  name: Chinese
  summary: 摘要
  disagreements: 来源之间的分歧
  open_questions: 待解决的问题
  sources: 来源
  doubts: 缺乏依据的陈述
  notes: 运行说明
  no_evidence: 来源中没有这方面的内容。
  supported: 共 {total} 条陈述，其中 {count} 条有来源支持。
  computed: "{count} 条由计算得出。"
  unchecked: "{count} 条仅经规则检查。"
  unsupported: "{count} 条缺乏依据，已用问号标出。"
  no_report_not_found: 未生成报告：搜索没有找到与该主题有关的证据。
  no_report_outage: 未生成报告：搜索或网页访问失败，这并不说明没有证据。
  no_report_budget: 未生成报告：找到证据之前预算已用完。
  tried: 已搜索：

ja:
  name: Japanese
  summary: 要約
  disagreements: 出典間の相違
  open_questions: 未解決の問い
  sources: 出典
  doubts: 裏付けのない記述
  notes: 実行に関する注記
  no_evidence: 出典にはこの点の記載がありませんでした。
  supported: "{total} 件の記述のうち {count} 件に出典の裏付けがあります。"
  computed: 計算によるもの：{count} 件。
  unchecked: 規則による確認のみ：{count} 件。
  unsupported: 裏付けがなく疑問符を付けたもの：{count} 件。
  no_report_not_found: レポートはありません：検索で根拠が見つかりませんでした。
  no_report_outage: レポートはありません：検索またはページの取得に失敗しました。根拠がないという意味ではありません。
  no_report_budget: レポートはありません：根拠が見つかる前に予算を使い切りました。
  tried: 検索した内容：

de:
  name: German
  summary: Zusammenfassung
  disagreements: Widersprüche zwischen den Quellen
  open_questions: Offene Fragen
  sources: Quellen
  doubts: Unbelegte Aussagen
  notes: Hinweise zu diesem Lauf
  no_evidence: Dazu ergaben die Quellen nichts.
  supported: "Durch ihre Quellen belegte Aussagen: {count} von {total}."
  computed: "Berechnet: {count}."
  unchecked: "Nur nach Regeln geprüft: {count}."
  unsupported: "Unbelegt und mit Fragezeichen markiert: {count}."
  no_report_not_found: "Kein Bericht: Die Suche ergab keine Belege zu diesem Thema."
  no_report_outage: "Kein Bericht: Suchen oder Seiten funktionierten nicht. Ob es Belege gibt, bleibt offen."
  no_report_budget: "Kein Bericht: Das Budget war aufgebraucht, bevor Belege gefunden wurden."
  tried: "Gesucht wurde:"

es:
  name: Spanish
  summary: Resumen
  disagreements: Discrepancias entre las fuentes
  open_questions: Preguntas abiertas
  sources: Fuentes
  doubts: Afirmaciones sin respaldo
  notes: Notas sobre esta ejecución
  no_evidence: Las fuentes no aportaron nada sobre esto.
  supported: "Afirmaciones respaldadas por sus fuentes: {count} de {total}."
  computed: "Calculadas: {count}."
  unchecked: "Comprobadas solo con reglas: {count}."
  unsupported: "Sin respaldo y marcadas con un signo de interrogación: {count}."
  no_report_not_found: "No hay informe: las búsquedas no dieron pruebas sobre este tema."
  no_report_outage: "No hay informe: fallaron búsquedas o páginas, lo que no indica que no existan pruebas."
  no_report_budget: "No hay informe: el presupuesto se agotó antes de encontrar pruebas."
  tried: "Se buscó:"

fr:
  name: French
  summary: Résumé
  disagreements: Désaccords entre les sources
  open_questions: Questions ouvertes
  sources: Sources
  doubts: Affirmations non étayées
  notes: Notes sur cette exécution
  no_evidence: Les sources n’ont rien donné sur ce point.
  supported: "Affirmations étayées par leurs sources : {count} sur {total}."
  computed: "Calculées : {count}."
  unchecked: "Vérifiées par règles seulement : {count}."
  unsupported: "Non étayées et marquées d’un point d’interrogation : {count}."
  no_report_not_found: "Pas de rapport : les recherches n’ont donné aucun élément sur ce sujet."
  no_report_outage: "Pas de rapport : des recherches ou des pages ont échoué, ce qui ne dit rien de l’existence d’éléments."
  no_report_budget: "Pas de rapport : le budget s’est épuisé avant qu’un élément soit trouvé."
  tried: "Recherches effectuées :"

ru:
  name: Russian
  summary: Краткие выводы
  disagreements: Расхождения между источниками
  open_questions: Открытые вопросы
  sources: Источники
  doubts: Неподтверждённые утверждения
  notes: Примечания к запуску
  no_evidence: В источниках об этом ничего нет.
  supported: "Утверждений, подтверждённых источниками: {count} из {total}."
  computed: "Вычислено: {count}."
  unchecked: "Проверено только по правилам: {count}."
  unsupported: "Не подтверждено и отмечено знаком вопроса: {count}."
  no_report_not_found: "Отчёта нет: поиск не дал сведений по этой теме."
  no_report_outage: "Отчёта нет: поиск или страницы не работали, и это не значит, что сведений нет."
  no_report_budget: "Отчёта нет: бюджет закончился раньше, чем нашлись сведения."
  tried: "Что искали:"
