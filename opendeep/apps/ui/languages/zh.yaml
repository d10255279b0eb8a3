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
profile: 类型
profile_general: 通用
profile_academic: 学术
profile_news: 新闻
profile_security: 安全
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
step_tool: 调用工具
step_wolfram: 查询 Wolfram|Alpha
step_emulated: 由模型代替代码给出
meter_tokens: Token
meter_dollars: 费用
meter_seconds: 用时
meter_searches: 搜索
price_unknown: 价格未知
state_running: 进行中
state_waiting: 等待回复
state_finished: 已完成
state_stopped: 已停止
state_failed: 失败
state_unreadable: 无法读取
stopped: 本次运行已停止，不会再产生费用。
interrupted: 本次运行已中断，服务器可能重启过。
resume: 继续运行
resume_about: 已完成的部分不会重复计费。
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

answer: 回答
passages: 相关段落
relevance: 相关度
snippet: 搜索摘要
read_by_ocr: 由 OCR 识别
page_number: 第 {page} 页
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
agreement: "{share} 的智能体意见一致"
ended_budget: 预算已用完，结果可能不完整。可在设置中提高预算。
ended_outage: 搜索或网页访问失败。请稍后再问，或在设置中换用其他来源。
ended_not_found: 请换个说法，或在设置中减少筛选条件。
ended_stuck: 模型没有取得进展。请在设置中换用其他模型或智能体。
ended_unwritten: 报告未能写成，这里只列出研究发现。
failures: 过程中有 {count} 项失败
failures_one: 过程中有 1 项失败
no_passages: 没有找到相关内容。
copy: 复制
copied: 已复制
format_md: Markdown
format_html: HTML
format_pdf: PDF
format_docx: Word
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

filter_history: 按问题筛选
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
no_columns: 请在请求下方的框中写明表格的各列。
no_source: 尚未选择来源，请在设置中勾选一个。
bad_choice: 请检查设置中的“{control}”：{problem}。
above_the_limit: “{control}”在这里最多为 {most}，请在设置中修改。
bad_model: 请在设置中填写模型名称，例如 openai/gpt-5.4-mini。
unknown_provider: 模型名称须以服务商和斜杠开头。可用的服务商：{providers}。
key_needed: "{model} 需要你自己的密钥，请在设置中粘贴。"
bad_key: 这不像是 API 密钥。请在设置中重新粘贴；若你的服务器不需要密钥，请留空。
bad_address: 设置中的服务器地址须以 http:// 或 https:// 开头，且不能包含密码。
no_address_here: 本服务器由多人共用，不会访问你填写的地址。请使用服务商的模型和你的密钥。
other_model: 本次运行使用的是 {model}。请在设置中选择该模型并填入密钥，再继续运行。
not_a_document: 无法读取 {name} 这类文件。请上传文档、表格、幻灯片、电子邮件、图片、代码或文本文件。
name_too_long: "{name} 的文件名太长，请改名。"
file_too_large: "{name} 超过 {most} MB，请拆分或换一个较小的文件。"
too_many_files: 你已有 {most} 个文件，{name} 未能添加。请先移除一个。
unreadable_file: "{name} 未能添加：{reason}。"
upload_broke_off: "{name} 没有传完，请重新上传。"

messages:
  agents.name_a_model: 如需成文的回答，请在设置中添加模型。
  agents.quoting: 尚未设置模型，以下是来源原文：
  agents.quoting_poor: 证据不足，可能回答不了这个问题。尚未设置模型，以下是最接近的原文：
  agents.follow_up_subject: 这个问题被理解为关于：{subject}
  agents.search_failed: 无法回答：搜索失败。
  agents.search_found_nothing: 未找到：搜索没有给出与该问题有关的证据。
  agents.no_answer_outage: 无法回答：搜索或网页访问失败，这并不说明没有答案。
  agents.no_answer_stuck: 无法回答：模型未能开始搜索。
  agents.no_answer_budget: 无法回答：找到答案之前预算已用完。
  agents.no_answer_not_found: 未找到：搜索没有给出能回答该问题的证据。
  agents.unsourced: 这个回答没有来源：未检索到任何段落。
  factcheck.no_sources: 文本没有链接任何来源，无从核查。请添加链接，或上传来源文件。
  factcheck.links_not_read: 只选择了文件，因此未读取文本中的链接。如需一并读取，请选择“两者”。
  factcheck.looks_like_a_name: 这是文件名或网址。请粘贴文本本身，或上传文件。
  factcheck.found: "{claims}，{sources}"
  factcheck.claims: "{count:,} 条陈述"
  factcheck.claims_one: 1 条陈述
  factcheck.links: "{count:,} 个链接"
  factcheck.links_one: 1 个链接
  factcheck.progress: "{done:,} / {total:,} 条陈述"
  factcheck.source_unread: "无法读取其来源（{failure}）"
  factcheck.other_source_unread: "已读取的内容不足以佐证，但有来源未能完整读取（{failure}）"
  factcheck.link_not_read: 未读取其链接，文件也未能佐证
  factcheck.no_address: "其来源没有链接（{name}）"
  factcheck.not_listed: "引用了 {name}，但文本中未列出"
  factcheck.uncited: 未注明来源，文本的其他来源也未能佐证
  factcheck.no_documents: 没有可供核查的文件
  factcheck.not_in_sources: 所有来源中都没有这样的说法
  factcheck.left_open: 无法判定，请阅读引文
  models.key_refused: "{model} 的服务器拒绝访问（HTTP {status}）：请检查密钥（你在设置中填写的，或服务器的 {key_name}）。"
  tables.listed: "目前共 {count:,} 行"
  tables.own_rows: "给定 {count:,} 行，以“{column}”列为名称。"
  tables.row_done: "{done:,} / {count:,}：{name}"
  tables.no_rows: 未找到任何行。
  tables.and_more: "{names} 等，另有 {count:,} 行"
  tables.copied_from: "取自“{column}”列"
  tables.list_complete: 智能体认为各行已列全。
  tables.list_incomplete: "各行可能未列全。{why}"
  tables.list_unfinished: 智能体未完成就被停止，各行可能未列全。
  tables.list_cut_short: "各行可能未列全。{why}"
  tables.too_many_rows: "一张表最多 {most} 行，至少有 {count:,} 行未收入。"
  tables.not_reached: "以下各行未查找：{rows}。{why}"
  tables.outage: 连续多行搜索失败。
  tables.empty_not_found: "以下各行的“{column}”未找到来源：{rows}。"
  tables.empty_gave_up: "以下各行的“{column}”在步数和预算内未找到：{rows}。"
  tables.empty_outage: "以下各行的“{column}”因搜索或网页失败而空缺：{rows}。"
  tables.empty_failed: "以下各行的“{column}”因模型没有给出可用的回复而空缺：{rows}。"
  tables.empty_rejected: "以下各行的“{column}”没有来源支持模型给出的值，已标为 [?]：{rows}。"
  tables.conflict: "{name} 的“{column}”各来源不一：表中为 {kept}，{url} 为 {other}。"
  tables.more_conflicts: "以下各行的其他单元格也有来源不一的情况：{rows}。"
