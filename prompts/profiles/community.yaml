version: 1
description: What people say on Hacker News and Stack Exchange, and on Reddit and X through your web search.
sources: [hackernews, stackexchange, configured]
sites: [reddit.com, x.com, stackexchange.com]
guidance: >-
  The sources are people's posts. Say whose experience or opinion each is, and where it was posted, and never state one
  as a fact. Give the views that differ, and say where many posts agree.
