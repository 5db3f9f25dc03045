"""One small way to drive a page in Chromium, by Playwright, and in Firefox, by WebDriver BiDi."""

import contextlib
import itertools
import json
import subprocess
import time

import pytest

from tournament.watching import PATIENCE

_KEYS = {"Escape": "\ue00c", "End": "\ue010", "Home": "\ue011", "ArrowRight": "\ue014"}


class Tab:
    def until(self, expression, expected):
        deadline = time.monotonic() + PATIENCE / 4
        while (found := self.value(expression)) != expected and time.monotonic() < deadline:
            time.sleep(0.03)
        assert found == expected

    def click(self, selector):
        """With the mouse, on the last element that matches."""
        self.until(f"document.querySelector({selector!r}) !== null", True)
        x, y = self.value(f"""(() => {{
            const target = [...document.querySelectorAll({selector!r})].at(-1);
            target.scrollIntoView({{block: "center", inline: "center"}});
            const box = target.getClientRects()[0];
            return [box.x + box.width / 2, box.y + box.height / 2];
        }})()""")
        self._click_at(round(x), round(y))


class ChromiumTab(Tab):
    def __init__(self, visit):
        self._visit = visit

    def open(self, path, address="", width=1280):
        self._page = self._visit(path, address, width)
        self.value, self.press = self._page.evaluate, self._page.keyboard.press
        self.reload, self._click_at = self._page.reload, self._page.mouse.click


class FirefoxTab(Tab):
    def __init__(self, socket):
        self._socket, self._ids = socket, itertools.count()
        self._context = None
        self.troubles = []
        self._send("session.new", capabilities={})
        self._send("session.subscribe", events=["log.entryAdded"])

    def open(self, path, address="", width=1280):
        self._context = self._send("browsingContext.create", type="tab")["context"]
        self._here("browsingContext.setViewport", viewport={"width": width, "height": 800})
        url = path.absolute().as_uri() + address
        self._here("browsingContext.navigate", url=url, wait="complete")

    def reload(self):
        self._here("browsingContext.reload", wait="complete")

    def value(self, expression):
        script = f"(async () => JSON.stringify(await ({expression}) ?? null))()"
        target = {"context": self._context}
        done = self._send("script.evaluate", expression=script, target=target, awaitPromise=True)
        assert done["type"] == "success", done
        return json.loads(done["result"]["value"])

    def press(self, key):
        strokes = [{"type": kind, "value": _KEYS.get(key, key)} for kind in ("keyDown", "keyUp")]
        self._act("key", strokes)

    def _click_at(self, x, y):
        buttons = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self._act("pointer", [{"type": "pointerMove", "x": x, "y": y}, *buttons])

    def _act(self, device, actions):
        source = {"type": device, "id": device, "actions": actions}
        self._here("input.performActions", actions=[source])

    def _here(self, method, **params):
        return self._send(method, context=self._context, **params)

    def _send(self, method, **params):
        id_ = next(self._ids)
        self._socket.send(json.dumps({"id": id_, "method": method, "params": params}))
        while (reply := json.loads(self._socket.recv(PATIENCE))).get("id") != id_:
            self.troubles.append(reply)
        assert reply["type"] == "success", reply
        return reply["result"]


@contextlib.contextmanager
def firefox_tab(executable, profile):
    connect = pytest.importorskip("websockets.sync.client").connect
    command = [executable, "--headless", "--profile", profile, "--remote-debugging-port", "0"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            address, deadline = profile / "WebDriverBiDiServer.json", time.monotonic() + PATIENCE
            while not (address.exists() and address.read_text().rstrip().endswith("}")):
                assert process.poll() is None, "Firefox exited"
                assert time.monotonic() < deadline, "Firefox did not start"
                time.sleep(0.1)
            port = json.loads(address.read_text())["ws_port"]
            with connect(f"ws://127.0.0.1:{port}/session", proxy=None, max_size=None) as socket:
                yield FirefoxTab(socket)
        finally:
            process.terminate()
