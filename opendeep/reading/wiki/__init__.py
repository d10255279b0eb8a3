"""Wikipedia and other MediaWiki sites, read through their API."""
