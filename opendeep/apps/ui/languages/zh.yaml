# The app's words in Chinese. A model wrote the translation. en.yaml explains the names.

headline: 你想了解什么？
tagline: 回答中的每条陈述都会与所引用的网页核对。
new_thread: 新对话
history: 历史
settings: 设置
recent: 最近
log_out: 退出登录
close: 关闭
no_model_yet: 尚未设置模型，回答将直接引用来源原文。
add_a_model: 添加模型
examples:
  - {kind: ask, text: 为什么高原上煮饭要用高压锅？}
  - {kind: ask, text: 上海中心大厦比广州塔高多少米？}
  - {kind: search, text: SQLite WAL 模式 检查点}
  - {kind: research, text: 热泵在寒冷地区的效果如何？}

question: 问题
placeholder: 随便问点什么…
follow_up: 继续追问…
revise: 说说报告要怎么改…
revise_chosen: 说明要如何修改所选的版本…
kind: 模式
kind_ask: 提问
kind_search: 搜索
kind_research: 研究
kind_table: 表格
which_rows: "要哪些行？如高于 200 米的大坝…"
columns: 列
columns_example: "各列，名称列在前：大坝，高度，建成年份"
fill: 填写
fill_file: "填写 {name}"
kind_check: 核查
kind_podcast: 播客
paste_a_text: 粘贴带链接的文本，或上传文件…
check_file: "核查 {name}"
send: 发送
stop: 停止
attach: 上传文档
attach_limits: 上传文档：最多 {files} 个，每个不超过 {megabytes} MB
remove_file: 移除 {name}
uploading: 正在读取
scope: 查找范围
scope_files: 我的文件
scope_both: 两者
scope_sources: 其他来源

about_model: 模型
about_sources: 来源
about_filters: 筛选
about_agent: 智能体
about_budget: 单次运行的预算
about_research: 研究
whose_model: 使用哪个模型
whose_model_none: 不用模型
whose_model_own: 我自己的
model: 模型名称
api_key: API 密钥
api_key_info: 不会保存。关闭或刷新本页且运行结束后即被丢弃。
base_url: 服务器地址
base_url_info: 仅用于你自己的 OpenAI 兼容服务器。
sources: 来源
server_documents: 本服务器的文档
mode: 深度
mode_pro: 阅读网页
mode_fast: 只看摘要
time_range: 发布时间
time_range_: 不限
time_range_day: 一天内
time_range_week: 一周内
time_range_month: 一月内
time_range_year: 一年内
include_domains: 只看这些网站
exclude_domains: 排除这些网站
language: 结果语言
region: 国家或地区
agent: 工作方式
agent_code: 编写代码
agent_react: 调用工具
samples: 参与投票的智能体数
budget_tokens: Token 数
budget_dollars: 美元
budget_seconds: 秒
preset: 投入程度
preset_info: 若上面未填预算，报告的预算由它决定。
preset_quick: 快速
preset_standard: 标准
preset_deep: 深入
profile: "搜索类型"
profile_general: 通用
profile_academic: 学术
profile_news: 新闻
profile_security: 安全
profile_community: 社区
profile_video: 视频
length: 篇幅
length_: 自动
length_short: 短
length_medium: 中
length_long: 长
reset: 恢复默认设置

working: 正在处理…
waiting: 等待你的回复
steps: 步骤
searches: 搜索 {count} 次
searches_one: 搜索 1 次
pages: 阅读 {count} 个页面
pages_one: 阅读 1 个页面
step_search: 搜索
step_rewrite: 补充搜索
step_page: 阅读
step_failure: 失败
step_step: 第 {number} 步
step_output: 输出
step_check: 核对
step_vote: 投票
step_votes: "{count} / {voters} 票"
step_note: 说明
step_text: 找到
step_progress: 已核查
step_list: 列出各行
step_rows: 已找到
step_table_row: 行
step_row: 已填写
step_browse: 在浏览器中打开
step_index: 正在为文件建立索引
step_resume: 已继续
step_questions: 向你提问
step_plan: 计划
step_branch: 研究员
step_sample: 智能体 {number}
step_findings: "{count} 项发现"
step_findings_one: 1 项发现
step_gaps: 查找缺漏
step_outline: 大纲
step_section: 撰写
step_writer: 撰稿
step_summary: 摘要
step_chain: 推理链
step_map: 查询思维导图
step_speech: 已朗读
step_tool: 调用工具
step_wolfram: 查询 Wolfram|Alpha
step_emulated: 由模型代替代码给出
meter_tokens: Token
meter_dollars: 费用
meter_seconds: 用时
meter_searches: 搜索
price_unknown: 价格未知
estimate: ≈ 表示估算值。有一次回复在服务商计量之前被中断，实际账单可能不同。
left_out: 之前的 {count} 个回答没有提供给这次运行，因为其中可能含有现在未被选中的文件的内容。
left_out_one: 之前的一个回答没有提供给这次运行，因为其中可能含有现在未被选中的文件的内容。
off_web: 这次修订没有查找任何内容，因为报告可能含有现在未被选中的文件的内容。如需补充事实，请选择“我的文件”，或在保留原有文件的情况下选择“两者”。
state_running: 进行中
state_waiting: 等待回复
state_finished: 已完成
state_stopped: 已停止
state_failed: 失败
state_unreadable: 无法读取
stopped: 本次运行已停止，不会再产生费用。
interrupted: 本次运行已中断，服务器可能重启过。
resume: 继续运行
resume_about: 继续运行不会重复已完成的调用，但被中断的回复需要重新付费。它沿用原来的设置，但更低的预算或更严的筛选条件会生效。
again: 重新提问
again_about: 按当前设置从头开始。
incomplete: 部分工作失败，结果不完整。
draft: 草稿，尚未核查
try_again: 重试
run_is_gone: 本次运行的记录已在服务器上被删除。

questions_title: 先确认几个问题
questions_about: 只需回答你在意的问题，此时不计入用时。
go_on: 继续
plan_title: 确认研究计划
plan_about: 每个问题交给一名研究员，内容可随意修改。
plan_name: 标题
plan_brief: 说明
plan_questions: 问题
plan_question: 要研究的问题
add_question: 添加问题
remove_question: 删除这个问题
start_research: 开始研究
plan_comment: 或者说说计划该怎么调整
new_plan: 重新规划
contents: 目录
report: 报告
version: "第 {number} 版，基于第 {earlier} 版"
revise_this: 修改此版本
mind_map: 思维导图
make_podcast: 生成播客
podcast_of: "播客：{title}"

answer: 回答
passages: 相关段落
relevance: 相关度
snippet: 搜索摘要
read_by_ocr: 由 OCR 识别
page_number: 第 {page} 页
rows_shown: 表格共 {total} 行，这里是其中 {shown} 行
source_number: 来源 {number}
open_source: 打开原文
verdict_supported: 有来源支持
verdict_computed: 计算得出
verdict_unsupported: 缺乏依据
verdict_unchecked: 仅经规则检查
verdict_quoted: 原文引用
tally_supported: "{count} 条有来源支持"
tally_computed: "{count} 条由计算得出"
tally_unsupported: "{count} 条缺乏依据"
tally_unchecked: "{count} 条仅经规则检查"
doubts: 来源未能证实的陈述
confidence_sure: "置信度 {share}"
confidence_unsure: "不确定：置信度 {share}"
confidence_about: 所引证据能就这个问题得出这个答案的可能性
agreement: "{share} 的智能体意见一致"
ended_budget: 预算已用完，结果可能不完整。请在设置中提高预算后重新提问，或缩小问题的范围。
ended_shared_budget: 预算已用完，结果可能不完整。此服务器限制了预算，请缩小问题的范围，或在设置中清除你自己的限额后重新提问。
ended_outage: 搜索或网页访问失败。请稍后再问，或在设置中换用其他来源。
ended_not_found: 请换个说法，或在设置中减少筛选条件。
ended_stuck: 模型没有取得进展。请在设置中换用其他模型或智能体。
ended_unwritten: 报告未能写成，这里只列出研究发现。
not_revised: 修改失败，报告未按你的要求更改。
failures: 过程中有 {count} 项失败
failures_one: 过程中有 1 项失败
no_passages: 没有找到相关内容。
copy: 复制
copied: 已复制
preparing: 正在生成文件…
format_md: Markdown
format_html: HTML
format_pdf: PDF
format_docx: Word
format_pptx: 幻灯片
format_bib: BibTeX
format_mp3: MP3
format_xlsx: Excel
format_csv: CSV
format_json: JSON

# A checked text
verdicts: 核查结论
pick_a_claim: 点击句子查看引文
status_supported: 有来源支持
status_computed: 计算得出
status_unsupported: 缺乏依据
status_unchecked: 未能判定
status_unread: 来源未能读取
status_count: "{status}：{count}"
support: "支持的置信度 {share}"
sources_unread: "{count} 个来源未能读取或只读取了一部分"
sources_unread_one: 1 个来源未能读取或只读取了一部分
no_source_read: 没有任何来源能够读取，因此无法据此评判文本。

filter_history: 按问题或标题筛选
no_match: 没有对话的问题或标题含有这些词。
no_history: 你的对话会列在这里，关闭页面后也不会丢失。
turns: "{count} 个问题"
turns_one: 1 个问题
delete: 删除
delete_sure: 确定永久删除？

offline: 服务器没有响应。你的运行不会丢失；若持续如此，请刷新页面。
not_known: 你已退出登录，或浏览器禁用了 Cookie，请刷新页面。你的运行不会丢失。
too_many_guesses: "此地址输错密码的次数过多，请等待 {seconds} 秒。"
bad_message: 服务器无法理解页面的请求（{problem}），请刷新页面。
no_such_thread: 你没有这个对话。它可能已被删除，或是在别的浏览器中发起的。
nothing_to_export: 本次运行没有该格式的结果。
no_report: 本次运行没有可供使用的报告。
empty_question: 问题是空的，请写下你想了解的内容。
nothing_to_check: 没有可核查的内容。请粘贴文本，或上传文件后点击文件名旁的“核查”。
no_such_file: "{name} 已不在你的文件中，请重新上传。"
too_long: 内容太长，请缩短到 {most} 个字符以内。
thread_is_busy: 这个对话仍在运行，请等待、停止它，或开始新对话。
thread_is_full: 一个对话最多 {most} 个问题，请开始新对话。
too_many_runs: 你已有 {most} 个运行在进行，请等待或停止其中一个。
server_is_busy: 服务器正在处理 {most} 个运行，请稍后再发送。
no_longer_asked: 本次运行已不再等待这个回复。
plan_size: 计划需要 1 到 {most} 个问题。
research_needs_a_model: 研究需要模型，请在设置中添加。
table_needs_a_model: "制作表格需要模型，请在设置中添加。"
which_list: 附上了多个名单。请按含有各行的那个名单旁的“填写”。
lookups_title: 要查询 {name} 中的各行吗？
lookups_about: 目前尚未产生费用。如需以其他列为名称，请取消，并把该列写在最前面。
lookups_searches: 各行的首次搜索
lookups_choose_both: 如需搜索网络，请取消，选择“两者”，再按“重新提问”。
lookups_cancel: 取消
lookups_start: 开始查询
no_columns: 请在请求下方的框中写明表格的各列。
no_source: 尚未选择来源，请在设置中勾选一个。
no_files: 当前选择了“我的文件”，但你已没有文件。请上传文件，或再发送一次以搜索各来源。
no_other_file_table: 当前选择了“我的文件”，但除 {name} 外没有可查找的文件。请上传其他文件，或选择“两者”，在网上查找其中的各行。
no_other_file_check: 当前选择了“我的文件”，但没有可用来核查 {name} 的文件。请上传它的来源，或选择“两者”以读取其中的链接。
resume_rests_on_files: 这次运行会搜索网络，并且读取过现在未被选中的文件。请在保留原有文件的情况下选择“两者”，或点击“重新提问”。
resume_has_web: 这次运行会搜索网络，而现在没有选择网络。请选择“两者”或“其他来源”，或点击“重新提问”。
upload_must_wait: 未添加 {name}，因为有一次运行正在同时搜索你的文件和网络，会读到它。请等它结束，或先停止它。
empty_comment: 请说明计划应如何修改，或点击“开始研究”。
bad_choice: 请检查设置中的“{control}”：请从给出的选项中选择。
bad_domain: 请检查设置中的“{control}”：应填写 example.org 这样的域名，多个域名用逗号隔开。
bad_count: 请检查设置中的“{control}”：应填写从 1 起的整数。
bad_language: 请检查设置中的“{control}”：应填写语言代码，如 zh、en 或 de。
bad_region: 请检查设置中的“{control}”：应填写国家代码，如 cn、us 或 de。
bad_limit: 请检查设置中的“{control}”：应填写大于零的数，如 50000，金额如 0.10。
above_the_limit: “{control}”在这里最多为 {most}，请在设置中修改。
bad_model: 请在设置中填写模型名称，例如 openai/gpt-5.4-mini。
unknown_provider: 模型名称须以服务商和斜杠开头。可用的服务商：{providers}。
key_needed: "{model} 需要你自己的密钥，请在设置中粘贴。"
bad_key: 这不像是 API 密钥。请在设置中重新粘贴；若你的服务器不需要密钥，请留空。
bad_address: 设置中的服务器地址须以 http:// 或 https:// 开头，且不能包含密码。
no_address_here: 本服务器由多人共用，不会访问你填写的地址。请使用服务商的模型和你的密钥。
other_model: "本次运行使用的是 {model}。点击“重新提问”可使用当前设置；或在设置中选择该模型并填入密钥，再继续运行。"
not_a_document: 无法读取 {name} 这类文件。请上传文档、表格、幻灯片、电子邮件、图片、代码或文本文件。
name_too_long: "{name} 的文件名太长，请改名。"
file_too_large: "{name} 超过 {most} MB，请拆分或换一个较小的文件。"
name_is_taken: 你已有一个内容不同的同名文件，{name} 未能添加。如要替换，请先移除原文件；如要都保留，请给这个文件改名。
too_many_files: 你已有 {most} 个文件，{name} 未能添加。请先移除一个。
unreadable_file: "{name} 未能添加：{reason}。"
named_as_secret: "{name} 未能添加：这类名称的代码或配置文件常含有机密，不会被搜索。如果其中没有机密，请改名后再上传。"
named_as_generated: "{name} 未能添加：锁文件和压缩过的代码不会被搜索。如仍要搜索，请改名后再上传。"
not_searched: "{name} 未能添加：此服务器不搜索这种名称或类型的文件。"
upload_broke_off: "{name} 没有传完，请重新上传。"

stages:
  reranker: 重排序
  rewrite: 查询改写
  dates: 日期
  outline: 大纲
  supervisor: 研究主管
  documents: 文档
  embeddings: 嵌入模型
notices:
  This product uses the NVD API but is not endorsed or certified by the NVD.: 本产品使用 NVD API，但未获 NVD 的认可或认证。
  Videos were found by their titles and descriptions, and were not watched.: 视频是按标题和简介找到的，并未观看。

messages:
  agents.no_answer_not_found: 未找到：搜索没有给出能回答该问题的证据。
  agents.dialect_ended: 模型没有按其方言的格式作答，或未能在轮数上限内作答。
  agents.other_dialect: "模型使用了搜索专用模型的标签作答。请在设置中换用其他模型，或让服务器以其方言启动：{names}。"
  citations.check_is_off: 由于 claim_check 设置已关闭，未核查任何陈述。
  agents.no_answer_outage: 无法回答：搜索或网页访问失败，这并不说明没有答案。
  agents.no_answer_stuck: 无法回答：模型未能开始搜索。
  agents.no_answer_budget: 无法回答：找到答案之前预算已用完。
  agents.stuck: 智能体的步骤没有带来新内容，已被停止。
  agents.model_failed: 智能体无法继续，这个回答基于已找到的内容。{cause}
  agents.sample_failed: 有一个智能体未参与投票。{cause}
  agents.not_reviewed: 未复核回答是否完整。{cause}
  agents.not_grouped: 各回答仅按字面归类。{cause}
  agents.history_shortened: 模型因提示过长而拒绝，较早的结果已被缩短。
  agents.address_refused: 拒绝读取 {url}：它并非来自搜索结果、网页或问题。
  agents.unsourced: 这个回答没有来源：未检索到任何段落。
  agents.emulated: "{calls} 的值由模型给出，并非来自来源或解释器。"
  agents.empty_reply: 模型返回了空回复。
  agents.answer_cut_off: 回答达到长度上限，已被截断。
  agents.sent_back: 回答被退回：{why}
  agents.no_search_made: 没有进行搜索
  agents.no_source_supports: 没有来源支持“{claim}”
  agents.judge_not_satisfied: 评审模型不满意：{problem}
  agents.quoting: 尚未设置模型，以下是来源原文：
  agents.quoting_poor: 证据不足，可能回答不了这个问题。尚未设置模型，以下是最接近的原文：
  agents.name_a_model: 如需成文的回答，请在设置中添加模型。
  agents.steps_need_a_model: 如果问题需要多步查找、比较或推理，语言模型会有帮助，请在设置中添加模型。
  agents.no_extractor: 缺少答案抽取模型，因此没有提取简短答案。{reason}
  agents.identifier_not_found: 未找到：搜索到的段落都没有提到 {names}。
  agents.quoted_verbatim: 逐字引用
  agents.follow_up_subject: 这个问题被理解为关于：{subject}
  agents.rows_left_out: 引文 {number} 只含表格的部分行，其他行也可能符合问题。
  agents.quote_is_snippet: 引文 {number} 是搜索引擎的摘要，未在原网页上读到。
  agents.search_failed: 无法回答：搜索失败。
  agents.search_found_nothing: 未找到：搜索没有给出与该问题有关的证据。
  agents.wolfram_not_understood: 查询未被理解，请用更少、更简单的词
  agents.wolfram_empty: 回复为空
  agents.mcp_no_tool: 它没有工具 {tool}
  agents.mcp_too_many_tools: 它的 {count} 个工具中只提供了 {offered} 个，请在 `tools` 中列出所需的工具
  agents.mcp_error: 工具报告了错误
  agents.mcp_left_out: 其 {kind} 内容被略去
  agents.mcp_cut: 结果只保留了前 {tokens:,} 个词元
  agents.more_controls: 另有 {count:,} 个，可用其文字指定
  agents.does_not_fit: 不符合结构定义的值已被略去：{problems}
  agents.too_many_values: 它有 {most:,} 个以上的值
  agents.misfit: 它不符合结构定义
  citations.corrected: “{claim}”的引用已更正为含有相关事实的段落。
  citations.removed_url: 已删除从未检索到的网址 {url}。
  citations.removed_marks: 已删除引用 {marks}：没有检索到这样的段落。
  citations.judge_failed: 评审模型未对部分陈述作出判定。{reason}
  citations.no_ruling: 评审模型没有给出部分陈述的判定。
  citations.no_verifier: 设置 `verifier` 为 `none`，部分陈述未经核查。
  citations.verifier_failed: 核查模型出错，部分陈述未经核查。{reason}
  citations.unknown_language: 核查模型不懂陈述或其来源的语言，部分陈述未经核查。
  citations.extractor_failed: 简短回答在没有答案抽取模型的情况下核查，准确度较低。{reason}
  citations.no_extractor: 它不是抽取式问答模型
  citations.no_entailment_label: 它不是蕴含模型，其标签为：{labels}
  citations.no_source: 检索到的段落中都没有这样的说法
  citations.missing_facts: 引文中没有 {facts}
  citations.swapped_fact: 引文中是 {quoted}，而不是 {claimed}
  citations.not_in_quote: 引文没有这样说
  citations.does_not_answer: 引文没有把这作为该问题的答案
  citations.says_the_opposite: 引文的意思相反
  citations.denied: 网页把此说法列为谣言，或称其不实
  citations.limited: 引文中的这一说法附有条件
  citations.other_name: 引文说的是 {quoted}，而不是 {claimed}
  citations.contradicts: 引文的说法与此不符
  citations.step_fails: 得出该答案的步骤中有一步没有依据
  citations.not_ranked: 仅凭该表无法确定这一排名
  citations.no_link: 引文未表明：{step}
  citations.step_open: 得出该答案的步骤中有一步未得到确认
  citations.not_compared: 无法比较这两者
  citations.no_calculation: 引文中没有 {value}，也没有给出计算过程
  citations.is_before: "{first} 早于 {last}"
  citations.other_row: 表中 {name} 所在的行没有 {value}
  citations.other_column: 表中“{column}”列下没有 {value}
  citations.ranks_from_top: 按“{column}”从高到低，{name} 在 {count} 项中排第 {place}
  citations.ranks_from_bottom: 按“{column}”从低到高，{name} 在 {count} 项中排第 {place}
  citations.rows_missing: 该段落只含表格的部分行
  citations.other_subject: 该段落没有谈到 {name}
  export.no_papers: 这份报告没有引用学术来源的论文，因此没有 BibTeX。请用“学术”类型进行研究。
  export.missing_font: PDF 中有些字符显示为方框（{detail}）。请在服务器上安装含这些字符的字体（中文可用 Noto Sans CJK），再重新保存。
  export.nothing_to_say: 这份报告没有得到支持的陈述，无法生成播客。
  export.read_out: 未设置足够强的模型，播客将直接朗读报告中的句子。
  export.script_failed: 模型没有给出可用的脚本（{why}），播客将直接朗读报告中的句子。
  export.dropped: 脚本中有 {count} 句未通过核查，已被删去。
  export.no_voice: 没有适用于语言“{language}”的语音。请在服务器的设置 voices 中指定两种语音，或在 speech_url 中指定语音服务。
  export.no_espeak: 本地语音需要 espeak-ng 程序。请在服务器上安装，或在设置 speech_url 中指定语音服务。
  export.espeak_failed: espeak-ng 出错：{cause}
  export.bad_voice: 无法加载语音 {name}：{cause}
  export.speech_failed: 语音服务出错：{cause}
  export.no_audio: 其回复不是音频
  export.script_kept: "{why}脚本已保存在 {path}。"
  export.getting_voice: 正在下载语音 {name}，只需下载一次。
  export.speaking: 已朗读 {done} / {total} 段
  factcheck.empty: 文本为空，请提供要核查的文本。
  factcheck.cannot_open: 无法读取 {path}：{cause}。
  factcheck.file_too_large: 文件超过 {megabytes} MB，请拆分，或去掉图片后保存。
  factcheck.text_too_long: 文本超过 {maximum:,} 个字符，请分段核查。
  factcheck.too_many_claims: 文本有 {count:,} 条陈述，而一次最多核查 {maximum:,} 条，请分段核查。
  factcheck.too_many_sources: 文本引用了 {count:,} 个来源，而一次最多读取 {maximum:,} 个，请分段核查。
  factcheck.unreadable: 无法核查该文本：{reason}。
  factcheck.no_claims: 文本中没有作出陈述的句子。
  factcheck.no_sources: 文本没有链接任何来源，无从核查。请添加链接，或上传来源文件。
  factcheck.looks_like_a_name: 这是文件名或网址。请粘贴文本本身，或上传文件。
  factcheck.page_title: "核查：{title}"
  factcheck.page_claims: "已对照来源核查 {count:,} 条陈述"
  factcheck.page_supported: "有来源支持"
  factcheck.page_computed: "计算得出"
  factcheck.page_unsupported: "缺乏依据"
  factcheck.page_unchecked: "未能判定"
  factcheck.page_unread: "来源未能读取"
  factcheck.page_count_supported: "{count} 条有来源支持"
  factcheck.page_count_computed: "{count} 条由计算得出"
  factcheck.page_count_unsupported: "{count} 条缺乏依据"
  factcheck.page_count_unchecked: "{count} 条未能判定"
  factcheck.page_count_unread: "{count} 条的来源未能读取"
  factcheck.page_support: "支持的置信度 {share}"
  factcheck.page_failures: "有 {count} 个来源未能读取，或只读到一部分"
  factcheck.page_hint: "选择一个句子即可查看其引文。"
  factcheck.page_list_unsupported: "来源不支持的陈述"
  factcheck.page_list_unread: "因来源未能读取而无法判定"
  factcheck.page_footer: "判定只说明来源是否这样说，并不说明它是否属实。"
  factcheck.found: "{claims}，{sources}"
  factcheck.claims: "{count:,} 条陈述"
  factcheck.claims_one: 1 条陈述
  factcheck.links: "{count:,} 个链接"
  factcheck.links_one: 1 个链接
  factcheck.progress: "{done:,} / {total:,} 条陈述"
  factcheck.front_page: 它现在指向网站首页
  factcheck.page_missing: 该网页说所找的页面不存在
  factcheck.same_for_any_address: 该网站对不存在的地址也显示这个页面
  factcheck.error_page: 它现在指向标题为“{title}”的页面
  factcheck.source_unread: 无法读取其来源（{failure}）
  factcheck.other_source_unread: 已读取的内容不足以佐证，但有来源未能完整读取（{failure}）
  factcheck.link_not_read: 未读取其链接，文件也未能佐证
  factcheck.no_address: 其来源没有链接（{name}）
  factcheck.not_listed: 引用了 {name}，但文本中未列出
  factcheck.uncited: 未注明来源，文本的其他来源也未能佐证
  factcheck.no_documents: 没有可供核查的文件
  factcheck.not_in_sources: 所有来源中都没有这样的说法
  factcheck.left_open: 无法判定，请阅读引文
  factcheck.links_not_read: 只选择了文件，因此未读取文本中的链接。如需一并读取，请选择“两者”。
  factcheck.earlier_version: "{name} 是被核查文本的另一个版本，未用作来源。"
  factcheck.own_output: "{name} 是 opendeep 写出的结果，未用作来源。"
  factcheck.passed_over: 未核查：{parts}。
  factcheck.two_parts: "{first}、{then}"
  factcheck.skipped_entries: "{count:,} 条参考文献或脚注"
  factcheck.skipped_entries_one: 1 条参考文献或脚注
  factcheck.skipped_code_blocks: "{count:,} 段代码"
  factcheck.skipped_code_blocks_one: 1 段代码
  factcheck.skipped_struck_passages: "{count:,} 处划掉的文字"
  factcheck.skipped_struck_passages_one: 1 处划掉的文字
  factcheck.skipped_other_lines: "{count:,} 个标题或未作断言的句子"
  factcheck.skipped_other_lines_one: 1 个标题或未作断言的句子
  factcheck.own_copy: "{name} 就是被核查的文本，未用作来源。"
  factcheck.text_cut: 只核查了文本的一部分：{reason}。
  index.folder_unreadable: 无法读取文件夹：{detail}
  index.file_too_large: 超过 {megabytes} MB 的上限
  index.file_not_ordinary: 它不是该文件夹中的普通文件
  index.file_holds_key: 它似乎含有密钥或令牌，不能发给模型；请先将其删去
  index.passed_over: 已跳过：{counts}
  index.file_unopenable: 无法打开：{detail}
  index.root_unreadable: 无法读取：{detail}
  index.unwritable: 无法在 {folder} 中写入索引：{detail}；请把 OPENDEEP_HOME 设为可写的文件夹
  index.read_only: 其索引位于只读文件夹，{total:,} 个文件中只有 {done:,} 个是最新的
  index.being_built: 另一个进程正在建立索引，已读取 {done:,} / {total:,} 个文件
  index.waiting: 正在等待另一个为 {path} 建立索引的进程
  index.rebuilding: "{path} 的索引已损坏或格式不同，正在重建"
  index.no_documents: 其中没有可读取的文档
  index.all_passed_over: 其中没有可读取的文档（{passed_over}）
  index.no_embeddings: 只进行了词语匹配；{reason}
  index.more_failures: 另有 {count:,} 个文件未完整读取
  index.only_documents: 未指定网络来源，只读取给定的文档
  index.not_among_documents: 它不在这些文档之中
  index.damaged: 索引已损坏（{detail}）
  index.unusable: 索引 {path} 无法使用：{detail}
  index.remove_while_building: 索引 {path} 正在建立，请等待或停止该进程。
  index.remove_failed: 无法删除 {path}：{detail}。
  index.not_an_embedding_model: 它给出的是分数，而不是嵌入向量
  index.some_unread: 有 {count:,} 个文件未能完整读取
  models.out_of_credit: "{model} 的账户余额不足，请充值或换用其他模型。"
  models.key_refused: "{model} 的服务器拒绝访问（HTTP {status}）：请检查密钥（你在设置中填写的，或服务器的 {key_name}）。"
  models.access_refused: "{model} 的服务器拒绝访问（HTTP 403）：{detail}。"
  models.not_found: 找不到模型 {model}（{detail}），请检查其名称和服务器地址。
  models.unreachable: 无法连接 {model} 的服务器，请检查它是否在运行，以及地址是否正确。
  models.request_refused: "{model} 拒绝了请求：{detail}。"
  models.http_error: "{model} 出错（HTTP {status}）：{detail}。"
  models.failed: "{model} 出错：{cause}"
  models.retry: "{cause}{wait:.1f} 秒后重试。"
  models.gave_up: "{cause}共尝试了 {count} 次。"
  models.long_wait: "{cause}其服务器要求等待 {wait:.0f} 秒，请届时再试。"
  models.request_too_long: 请求对 {model} 来说太长：{detail}。
  models.over_context: 约 {tokens:,} 个词元超出了 {model} 的上下文（{context:,}）。
  models.context_full: "{tokens:,} 个词元超出了 {model} 的上下文。"
  models.no_reply: "{model} 的响应中没有回复。"
  models.only_reasoning: "{model} 只发送了推理内容而没有回复：请检查其服务器的推理解析器是否适合该模型。"
  models.withheld: "{model} 的提供方扣留了回复（{why}）。"
  models.moderated: "{model} 的提供方因内容原因拒绝了请求：{detail}。"
  models.garbled: "{model} 写出了其服务器无法解析的回复：{detail}。"
  models.broke_off: "{model} 的回复中途中断。"
  models.asking_again: "{cause}正在重新请求。"
  models.waiting: 正在等待 {model}，它已有 {seconds:g} 秒没有发送任何内容。
  models.silent: 模型 {model} 在 {seconds:g} 秒内没有回应，请重试，或在设置中换用其他模型。
  models.room_to_think: "{model} 在思考时被截断，已放宽长度重新请求。"
  models.adapted: "{model} 的服务器不接受 `{feature}`，之后的请求将不再使用。"
  models.kept_refusing: "{model} 的服务器拒绝了请求的每一种形式。"
  models.no_json: "{model} 两次都没有给出可用的 JSON，此步骤将跳过它继续。"
  models.empty_answer: "{model} 给出了空回答，请重试或换用其他模型。"
  net.timed_out: "{seconds} 秒后超时"
  net.bad_request: 无法构造请求（{cause}）
  net.unreachable: 无法连接 {host}（{cause}），请检查地址和网络
  net.untrusted_certificate: 无法连接 {host}（{cause}）；如果信任它，请在 SSL_CERT_FILE 中指定其颁发者
  net.bad_certificates: 无法加载证书（{cause}），请检查 SSL_CERT_FILE
  net.bad_proxy: 无法使用环境变量指定的代理（{cause}）
  net.bad_port: "{port} 不是端口，请检查服务地址"
  net.too_many_redirects: 重定向过多，请检查服务地址
  net.bad_redirect: 被重定向到无效的地址
  net.redirected_elsewhere: 被重定向到 {origin}；如果服务已迁到那里，请设置该地址
  net.reply_too_large: 回复超过 {megabytes} MB 的上限
  net.not_json: 回复不是 JSON，请检查服务地址
  net.unexpected_shape: 回复的结构不符合预期：{detail}
  net.http_status: "{cause}（HTTP {status}）"
  net.out_of_credit: 余额不足，请充值或换用其他服务
  net.key_refused: 密钥被拒绝，请检查 {variable}
  net.not_found: 未找到，请检查服务地址
  net.service_failed: 服务出错
  net.refused: 请求被拒绝
  net.rate_limited: 请求过于频繁，请稍后再试
  net.rate_limited_for: 请求过于频繁，请在 {seconds} 秒后再试
  net.allowance_spent: 每分钟 {maximum} 次的请求额度已用完，未发出请求；请等待 {seconds} 秒
  net.with_hint: "{cause}，或{hint}"
  net.mcp_no_tools: 它没有列出工具（{cause}）
  net.mcp_call_failed: 调用失败（{cause}）
  net.mcp_no_answer: 它在 {seconds} 秒内没有回应
  net.mcp_cannot_start: 无法启动 {command}（{cause}）
  net.mcp_cannot_connect: 无法连接（{cause}）
  net.mcp_stderr: "{cause}；它的输出是 {line}"
  reading.cut_at_bytes: 只读取了前 {megabytes} MB
  reading.cut_at_pages: 只读取了前 {maximum:,} 页
  reading.cut_at_elements: 只读取了前 {maximum:,} 个元素
  reading.cut_at_cells: 只读取了前 {maximum:,} 个单元格
  reading.cut_at_blocks: 只读取了前 {maximum:,} 段
  reading.cut_at_attachments: 只读取了前 {maximum:,} 个附件
  reading.more_cuts: 另有 {count:,} 个部分未读取
  reading.unknown_host: 无法解析主机名
  reading.address_of_proxy: 该域名解析为 {address}，像是 fake-IP 模式的代理或 VPN；如果你在使用，请设置 OPENDEEP_ALLOW_NETWORKS=198.18.0.0/15
  reading.address_not_public: "{address} 不是公网地址；如需读取，请把其网段加入 OPENDEEP_ALLOW_NETWORKS"
  reading.address_too_long: 网址超过 {maximum:,} 个字符
  reading.address_not_http: 只读取 http 和 https 网址
  reading.address_without_host: 网址没有有效的主机和端口
  reading.address_malformed: 网址格式有误
  reading.proxy_invalid: 代理地址无效，请检查 HTTPS_PROXY、HTTP_PROXY 和 ALL_PROXY
  reading.reply_damaged: 回复中断或已损坏
  reading.unknown_compression: 回复使用了未被请求的压缩方式 {encoding!r}
  reading.too_many_redirects: 重定向循环，或重定向超过 {maximum} 次
  reading.redirect_refused: 重定向被拒绝：{reason}
  reading.proxy_refused: 代理拒绝了连接（{detail}）
  reading.bad_certificate: 无法验证其证书；如果信任它，请在 SSL_CERT_FILE 中指定其颁发者
  reading.tls_failed: 安全连接失败
  reading.cannot_connect: 无法连接
  reading.no_valid_reply: 服务器关闭了连接，或没有发送有效的回复
  reading.robots_forbidden: 被网站的 robots.txt 禁止
  reading.robots_server_error: 其 robots.txt 返回 HTTP {status}，因此不能读取该网站
  reading.robots_timed_out: 等待其 robots.txt 超时
  reading.robots_broke_off: 其 robots.txt 传输中断
  reading.timed_out: "{seconds:.3g} 秒后超时"
  reading.reader_returned: "{reader}.read 返回了 {returned}，而不是 Document"
  reading.no_text: 网页没有文字
  reading.no_text_in_part: 网页没有文字（{cut}）
  reading.asked_to_wait: 网站要求等待 {seconds} 秒（HTTP 429 或 503）
  reading.bot_challenge: 被人机验证拦截
  reading.needs_scripts: 其文字由脚本生成，而{reason}
  reading.cut_without_scripts: 未运行其脚本：{reason}
  reading.scripts_led_away: 脚本转到了无法使用的网页：{reason}
  reading.cut_by_paywall: 它在付费墙之后，只显示开头
  reading.cut_by_sign_in: 它要求访客登录
  reading.cut_by_connection: 连接中途中断
  reading.download_broke_off: "{format} 尚未传完，连接就中断了"
  reading.download_too_large: 该 {format} 超过 {megabytes} MB 的上限
  reading.scripts_wrote_nothing: 脚本没有生成文字
  reading.cookie_wall: 被 Cookie 同意页拦截
  reading.service_refuses_domain: 它不读取这个域名
  reading.service_refuses_site: 它不读取这个网站
  reading.service_sent_no_page: 回复中没有网页
  reading.wiki_no_article: 该维基没有这个条目
  reading.wiki_failed: 该维基的 API 出错：{reason}
  reading.cut_without_tables: 无法获取其表格：{reason}
  reading.wiki_sent_no_article: 回复中没有条目
  reading.browser_off: 浏览器已关闭，请设置 OPENDEEP_BROWSER=true
  reading.browser_not_found: 未找到浏览器，请安装 Chromium 或 Chrome，或在 OPENDEEP_BROWSER_PATH 中指定
  reading.browser_not_a_program: 浏览器 {program} 不是可执行程序，请检查 OPENDEEP_BROWSER_PATH
  reading.browser_timed_out: 浏览器超时
  reading.after_refusal: "{reason}，此前有请求被拒绝：{refusal}"
  reading.browser_crashed: 浏览器崩溃
  reading.browser_not_started: 无法启动浏览器（{detail}）
  reading.browser_failed: 浏览器出错（{detail}）
  reading.browser_loads_too_much: 网页加载的内容超过 {megabytes} MB
  reading.browser_proxy_unsupported: 浏览器只支持 http 和 https 代理
  reading.file_without_text: 其中没有文字
  reading.file_empty: 它是空的
  reading.file_encrypted: 它已加密，需要密码
  reading.save_as: 不读取这种格式，请另存为 {format}
  reading.save_as_office: 不读取这种格式，请另存为 docx、pptx 或 xlsx
  reading.not_text_image: 不读取这种类型的图片
  reading.not_text_media: 它是音频或视频，不是文本
  reading.not_text_archive: 它是压缩包，不是文本，请先解压
  reading.not_text_font: 它是字体，不是文本
  reading.not_text_binary: 它是二进制文件，不是文本
  reading.html_too_deep: 其 HTML 嵌套超过 {maximum:,} 层
  reading.html_too_many_attributes: 其中一个标签的属性超过 {maximum:,} 个
  reading.too_deep: 嵌套超过 {maximum} 层
  reading.files_too_deep: 压缩或附件的嵌套超过 {maximum} 层
  reading.file_timed_out: 读取时时间用完
  reading.cut_by_trouble: 只读取了开头：{reason}
  reading.cut_short: 文件不完整
  reading.xml_damaged: 其 XML 在第 {line:,} 行损坏
  reading.copy_protected: 它有防复制保护
  reading.cut_missing_part: 缺少其中的 {name} 部分
  reading.cut_attachment: 附件 {name}：{reason}
  reading.cut_encrypted_message: 有一封邮件已加密
  reading.mailbox_title: 含 {count:,} 封邮件的邮箱
  reading.json_too_deep: 其 JSON 嵌套超过 {maximum} 层
  reading.pdf_timed_out: 提取 PDF 文字时超时
  reading.cut_at_deadline: 共 {pages} 页，读完第 {page} 页后时间用完
  reading.pdf_not_opened: PDF 已损坏而无法读取，或 pypdfium2 无法启动
  reading.pdf_encrypted: PDF 已加密，需要密码
  reading.cut_unreadable_pages: 第 {pages} 页已损坏，无法读取
  reading.cut_long_pages: 第 {pages} 页只读取了开头
  reading.cut_attached_files: 未读取其 {count:,} 个附件
  reading.pdf_damaged: PDF 已损坏，无法读取
  reading.pdf_is_blank: PDF 中没有文字
  reading.scans_need_ocr: 第 {pages} 页是扫描件，需安装 `ocr` 扩展才能读取
  reading.image_needs_ocr: 它是图片，需安装 `ocr` 扩展才能读取
  reading.ocr_timed_out: OCR 尚未读完第 {pages} 页，时间就用完了
  reading.ocr_failed: OCR 在第 {pages} 页出错（{detail}）
  reading.ocr_crashed: 其进程无法启动，或已退出
  reading.ocr_unsure: 第 {pages} 页有很多内容 OCR 无法辨认
  reading.image_without_text: OCR 没有在图片中找到文字
  reading.not_an_image: 它已损坏，或不是图片
  reading.office_not_a_package: 它已损坏，或不是 {ending} 文件
  reading.office_other_archive: 它是压缩包，但不是 Word、PowerPoint、Excel、OpenDocument 或 EPUB 文件
  reading.needs_libreoffice: 这种旧格式需要 LibreOffice，请安装，或把文件另存为 {format}
  reading.libreoffice_failed: LibreOffice 无法打开它：文件已损坏或需要密码
  reading.cut_hidden_sheets: 未读取隐藏的工作表：{names}
  reading.cut_hidden_slides: 未读取隐藏的幻灯片：{numbers}
  reading.cut_embedded_objects: 未读取其他程序的嵌入对象
  reading.unread_formula: （公式未读取）
  reading.office_text_too_large: 其文字解压后超过 {megabytes} MB
  reading.office_too_large: 解压后超过 {megabytes} MB
  reading.file_damaged: 文件已损坏（{reason}）
  reading.workbook_damaged: 工作簿已损坏（{reason}）
  reading.not_a_workbook: 它是压缩包，但不是 xlsx 工作簿，请另存为 CSV 或 xlsx
  reading.sheet_too_large: 工作表 {sheet!r} 的单元格超过 {maximum:,} 个
  reading.table_without_header: 其第一行是 {row!r}
  reading.table_not_text: 它不是文本文件，请另存为 CSV 或 xlsx
  reading.table_cell_too_long: 第 {line} 行有单元格超过 {maximum:,} 个字符
  reading.table_stray_quote: 第 {line} 行有多余的引号，请把该单元格放入引号，并把其中的每个 " 写两遍
  reading.table_row_too_wide: 第 {line} 行的单元格比表头多，请给含分隔符的单元格加上引号
  reading.not_a_table_old_office: 它是旧版或加密的 Office 文件，请另存为 CSV 或 xlsx
  reading.not_a_table_pdf: 它是 PDF，请另存为 CSV 或 xlsx
  reading.not_a_table_parquet: 它是 Parquet 文件，请另存为 CSV 或 xlsx
  reading.browser_download: 它指向一个文件
  reading.browser_control_gone: 网页已改变，不再有该控件
  reading.browser_no_page: 浏览器无法打开它
  research.cut_short: 部分工作提前中止。{why}
  research.questions_unaffordable: 预算不足以研究每个问题。
  research.too_many_comments: 对计划提出 {count} 次意见后仍未接受，因此没有开始研究。
  research.incomplete: 部分工作失败，结果不完整。继续运行可重试这些工作。
  research.retracted: 报告引用的一篇论文已被撤稿：{title}
  research.rests_on_files: 这份报告依据的文件现在未被选中。为避免其内容被发送到网上，请重新选中这些文件再修改。
  research.branch: 分支“{question}”
  research.writer: “{heading}”的撰稿
  research.no_plan: 模型没有给出可用的计划，已按原主题研究。
  research.plan_kept: 模型没有给出可用的计划，计划中的问题保持不变。
  research.nothing_supported: 模型写出的内容都没有证据支持
  research.corrected: “{heading}”中未通过核查的句子，重写了 {rewritten} 句，删去了 {dropped} 句。
  research.not_corrected: “{heading}”中未通过核查的句子没有重写。{why}
  research.no_room: “{heading}”一节篇幅不足，有 {count:,} 项发现未写入。
  research.nothing_to_revise: 这次修改没有发现各节中需要更改的内容。
  research.added: 已添加“{heading}”一节。
  research.not_added: 没有添加关于“{question}”的内容。
  research.removed: 已删除“{heading}”一节。
  research.not_all_removed: 没有删除任何一节，否则报告将没有内容。
  research.restored: 已恢复“{heading}”一节。
  research.not_restored: 第 {number} 节未曾被删除，因此没有恢复。
  research.moved: 已将“{heading}”一节移到“{other}”之前。
  research.moved_to_end: 已将“{heading}”一节移到最后。
  research.merged: 已合并以下各节：{headings}
  research.not_merged: 合并需要摘要以外的两节，因此没有合并。
  research.split: 已将“{heading}”一节拆分为：{parts}
  research.not_split: “{heading}”一节的发现无法分成两部分，因此没有拆分。
  research.renamed: 已将“{heading}”改名为“{other}”。
  research.not_renamed: 另一节已名为“{other}”，因此“{heading}”没有改名。
  research.written_anew: 已重写以下各节：{headings}
  research.translated: 报告的语言已改为“{language}”。
  research.not_translated: “{language}”不是语言代码，因此报告没有翻译。
  research.headings_kept: 以下标题没有翻译：{headings}
  research.no_such_section: 没有第 {number} 节，因此未作这项修改。
  research.not_changed: 无法对“{heading}”作这项修改。
  research.not_done: 以下要求没有完成：{what}
  research.cut_off: “{heading}”一节因模型的长度上限而中断，最后一句已略去。
  research.no_changes_listed: 模型没有给出可用的修改清单，因此全文重写，没有查找新内容。
  run.failure: "{where}：{reason}"
  run.internal_error: opendeep 自身出现故障，已记入日志。
  run.calls_lost: 已花费的数额中含有估算值：有调用的回复没有完整收到。
  run.stopped: 运行已停止。
  run.thread_too_new: 对话 {name} 由更新的版本写入，请升级 opendeep 后再打开。
  run.thread_unreadable: 无法读取对话 {name}：{detail}。
  run.thread_damaged: 对话 {name} 已损坏（{detail}），请在历史记录中删除它。
  run.client_closed: 客户端已关闭，运行随之停止。
  run.out_of_tokens: 词元预算已用完。
  run.out_of_dollars: 费用预算已用完。
  run.out_of_seconds: 时间预算已用完。
  run.out_of_steps: 步数预算已用完。
  run.out_of_searches: 搜索次数预算已用完。
  run.out_of_model_calls: 模型调用次数预算已用完。
  run.worker_timed_out: 解析用时超过 {seconds:.0f} 秒
  run.worker_out_of_memory: 解析占用的内存超过 {megabytes:,} MB
  run.worker_died: 它使解析进程崩溃
  run.no_worker: 无法启动解析进程（{cause}）
  run.workers_stuck: 有网页已等待解析 {seconds} 秒
  search.evidence: "{passages}，来自 {pages}"
  search.passages: "{count:,} 个段落"
  search.pages: "{count:,} 个网页"
  search.timed_out: 已超时
  search.no_text: 网页没有文字
  search.site_filtered: 该网页位于 {site}，已被筛选条件排除
  search.blocked: 该网页可能含有基准测试的答案，已被屏蔽
  search.not_rewritten: 只搜索了原始查询；{cause}
  search.no_rewrites: 模型的回复中没有查询
  search.old_pages: 已略去 {day} 之前的 {count:,} 个网页
  search.not_reranked: 已按词语匹配排序；{cause}
  search.bad_scores: 它没有为每段文本各给出一个分数
  search.missing_scores: 回复没有为 {count} 个段落各给出一个分数
  search.reranking_off: 服务器不提供重排序，请用 --reranking 启动 llama-server
  search.batch_too_small: 有段落对服务器来说太长，请用更大的 --ubatch-size 启动 llama-server
  search.getting_model: 正在获取模型 {name}（{role}），只需获取一次
  search.model_not_loaded: 无法加载 {name}：{cause}
  search.model_lacks_file: "{name} 缺少 {file}"
  search.model_lacks_weights: "{name} 既没有 ONNX 文件，也没有 BERT 或 RoBERTa 交叉编码器的 safetensors"
  search.downloading: 正在下载 {name}：{done:,.0f} / {total:,.0f} MB
  search.hub_unreachable: 无法连接模型库
  search.hub_refused: 模型库中没有该模型的 {revision} 版本，或需要 HF_TOKEN（HTTP {status}）
  search.download_broke_off: "{file} 未能完整下载：请重试"
  search.no_runtime: onnxruntime 没有适用于此系统和此 Python 的版本，因此未安装；请使用 Python 3.13
  sources.results: "{source}：“{query}”有 {count:,} 条结果"
  sources.suspended: 多次失败后暂停 {seconds} 秒；最近一次：{cause}
  sources.no_site_left: 筛选条件不允许该搜索类型的任何网站（{sites}），未发出请求
  sources.cancelled: 它取消了自己的搜索
  sources.not_a_list: 它返回了 {kind}，而不是 Hit 对象的列表
  sources.not_hits: 其列表中含有 {kind}，但只能含 Hit 对象
  sources.no_web_address: 其结果都没有 http 或 https 网址
  sources.unexpected_shape: 回复的结构不符合预期，请检查服务地址
  sources.other_service: 回复并非来自 {service}，请检查服务地址
  sources.reported_error: 服务报告了错误：{detail}
  sources.reported_error_code: 服务报告了错误 {code}：{detail}
  sources.not_xml: 回复不是有效的 XML，请检查服务地址
  sources.not_atom: 回复不是 Atom 订阅源，请检查服务地址
  sources.ddgs_timed_out: 其搜索引擎超时（{engines}），请稍后再试，或在设置中换用其他来源
  sources.ddgs_blocked: 它被搜索引擎屏蔽（{engines}），请稍后再试，或在设置中换用其他来源
  sources.ddgs_no_engine: 已安装的 ddgs 不含引擎 {engines}，请安装其他版本
  sources.ddgs_empty: "{engines} 没有返回任何内容，可能没有匹配结果，也可能被屏蔽；请稍后再试，或在设置中换用其他来源"
  sources.ddgs_unreachable: 无法连接其搜索引擎，请检查网络（{detail}）
  sources.daily_allowance: 今日额度已用完，请在 UTC 零点之后再试
  sources.set_key: 设置 {variable}
  sources.searxng_no_json: 该实例不提供 JSON，请在其 settings.yml 的 search.formats 中加入 json
  sources.searxng_limiter: 把本机加入其限流器的 pass_ip
  sources.not_searxng: 回复并非来自 SearXNG，请检查 SEARXNG_INSTANCE_URL
  sources.searxng_outage: 服务中断：其搜索引擎没有响应（{engines}）
  sources.wikipedia_wants_contact: 维基百科拒绝未留联系方式的客户端：请在 OPENDEEP_CONTACT 中填写你的网址或邮箱
  sources.wikipedia_contact: 在 OPENDEEP_CONTACT 中填写你的网址或邮箱，以提高限额
  sources.wikipedia_failed: 搜索失败：{detail}（{code}）
  tables.listed: 目前共 {count:,} 行
  tables.own_rows: 待查询 {count:,} 行，以“{column}”列为名称。
  tables.queries: 各行的首次搜索：{rows}。
  tables.in_sources: 搜索将发往：{names}。
  tables.also_in_files: 也会搜索你的文件。
  tables.only_in_files: 只搜索你的文件，不搜索网络。
  tables.other_cells: 模型还会看到每行的其他单元格，以判断所指的对象。
  tables.copied: 已将其他各行与 {url} 的表格比对
  tables.other_thing: 来源说的是 {theirs}，而此行是 {ours}
  tables.other_year: 来源给出的是 {theirs} 年的数字，而不是 {ours} 年的
  tables.not_named: 来源没有提到 {ours}，可能指的是同名的其他对象
  tables.column_count: 请写出 1 到 {most} 列，第一列是行的名称，例如：水坝、长度。
  tables.column_too_long: 列名“{column}…”超过 {most} 个字符，请缩短。
  tables.two_columns: 有两列都叫“{column}”，请重命名其中一列。
  tables.nothing_to_fill: 没有可填写的内容：请在“{column}”之外再写一列。
  tables.list_empty: 名单是空的：请给出一些行，或不用名单，让系统来查找。
  tables.list_too_long: 名单超过 {most} 行，请拆分。
  tables.list_too_wide: 名单超过 {most} 列，请删去一些。
  tables.row_needs_a_name: 第 {number} 行的“{column}”列需要一个不超过 {most} 个字符的名称。
  tables.unfinished: 此表尚未完成。目前的 {count:,} 行中有 {done:,} 行已填满。
  tables.header_in_line: 表头是第 {line} 行，其上方的内容不会被查询。
  tables.header_in_sheet: 使用工作表“{sheet}”第 {line} 行以下的各行。
  tables.sums: 以下各行是其他行的合计，未作查询：{rows}。
  tables.unreadable_rows: 无法读取 {path} 中的行：{reason}。
  tables.file_too_large: 文件超过 {megabytes} MB，请只保留所需的行
  tables.column_twice: 有两列都叫“{column}”，请重命名其中一列
  tables.header_unclear: 无法确定第 {line} 行（“{row}”）是表头还是数据。如果是表头，请把“{column}”写在所需各列的最前面；如果是数据，请在文件顶部加一行表头，并在名称一列写上“名称”；如果是标题，请删除它
  tables.workbook_not_filled: 无法填写你的工作簿（{reason}）：请改存为 .csv。
  tables.row_done: "{done:,} / {count:,}：{name}"
  tables.no_rows: 未找到任何行。
  tables.and_more: "{names} 等，另有 {count:,} 行"
  tables.copied_from: 取自“{column}”列
  tables.list_complete: 智能体认为各行已列全。
  tables.list_incomplete: 各行可能未列全。{why}
  tables.list_unfinished: 智能体未完成就被停止，各行可能未列全。
  tables.list_cut_short: 各行可能未列全。{why}
  tables.undecided: 以下各行未收入，因为从其单元格看不出“{condition}”是否成立：{rows}。
  tables.too_many_rows: 一张表最多 {most} 行，至少有 {count:,} 行未收入。
  tables.not_reached: 以下各行未查找：{rows}。{why}
  tables.outage: 连续多行搜索失败。
  tables.empty_not_found: 以下各行的“{column}”未找到来源：{rows}。
  tables.empty_gave_up: 以下各行的“{column}”在步数和预算内未找到：{rows}。
  tables.empty_outage: 以下各行的“{column}”因搜索或网页失败而空缺：{rows}。
  tables.empty_failed: 以下各行的“{column}”因模型没有给出可用的回复而空缺：{rows}。
  tables.empty_rejected: 以下各行的“{column}”没有来源支持模型给出的值，已标为 [?]：{rows}。
  tables.conflict: "{name} 的“{column}”各来源不一：表中为 {kept}，{url} 为 {other}。"
  tables.more_conflicts: 以下各行的其他单元格也有来源不一的情况：{rows}。
