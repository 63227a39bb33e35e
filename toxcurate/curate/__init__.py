"""From videos to items: scraping, transcribing, segmenting and cutting."""
