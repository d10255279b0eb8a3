version: 1
description: Videos, by their titles and descriptions, through your web search.
sources: [configured]
sites: [youtube.com, vimeo.com, bilibili.com, dailymotion.com, ted.com]
guidance: >-
  The sources are the titles and descriptions of videos, and not what is said in them. Name each video and who made it.
notice: Videos were found by their titles and descriptions, and were not watched.
