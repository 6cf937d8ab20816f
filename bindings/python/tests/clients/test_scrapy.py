"""Scrapy crawls a small site on loopback."""

import shutil
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support import StoreTest, manual_program

import petal

PAGES = 30
SPIDER = """
import scrapy, sys
from scrapy.crawler import CrawlerProcess

class Spider(scrapy.Spider):
    name = "site"

    async def start(self):
        yield scrapy.Request(sys.argv[1])

    def parse(self, response):
        print(response.css("h1::text").get())
        yield from response.follow_all(css="a")

process = CrawlerProcess({
    "DUPEFILTER_CLASS": "dupefilter.PetalDupeFilter",
    "HTTPCACHE_ENABLED": True,
    "HTTPCACHE_DIR": sys.argv[2],
    "HTTPCACHE_STORAGE": "scrapy.extensions.httpcache.DbmCacheStorage",
    "HTTPCACHE_DBM_MODULE": "petal.dbm",
    "HTTPPROXY_ENABLED": False,
    "TELNETCONSOLE_ENABLED": False,
    "LOG_LEVEL": "ERROR",
})
process.crawl(Spider)
process.start()
"""


class Page(BaseHTTPRequestHandler):
    def do_GET(self):
        number = int(self.path[1:])
        self.server.served.append(number)
        links = "".join(f'<a href="/{n % PAGES}">more</a>' for n in (number + 1, number * 7, 0))
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(f"<h1>{number}</h1>{links}".encode())

    def log_message(self, *arguments):
        pass


class Scrapy(StoreTest):
    def test_as_its_duplicate_filter_and_its_cache(self):
        server = self.enterContext(ThreadingHTTPServer(("127.0.0.1", 0), Page))
        server.served = []
        threading.Thread(target=server.serve_forever).start()
        self.addCleanup(server.shutdown)
        (self.folder / "dupefilter.py").write_text(manual_program("dupefilter.py"))
        (self.folder / "spider.py").write_text(SPIDER)

        def crawl():
            url = f"http://127.0.0.1:{server.server_port}/0"
            output = self.run_interpreter("-W", "ignore", "spider.py", url, self.folder / "cache")
            return Counter(map(int, output.split()))

        once = Counter(range(PAGES))
        self.assertEqual((crawl(), Counter(server.served)), (once, once))
        self.assertEqual(crawl(), Counter())  # The filter remembers.
        shutil.rmtree(self.folder / "seen.db")
        self.assertEqual((crawl(), Counter(server.served)), (once, once))  # Now all came from the cache.
        with petal.open(self.folder / "cache/site.db") as cache:
            self.assertEqual(len(cache), 2 * PAGES)
