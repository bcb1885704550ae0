"""Headless Chromium and Firefox behind one small interface, so that each test of the page runs in both.

Playwright drives Chromium. It drives only its own build of Firefox, so Debian's is spoken to in Marionette,
the protocol that is built into it.
"""

import json
import shutil
import socket
import subprocess
import time
from abc import ABC, abstractmethod
from contextlib import contextmanager

import pytest

HEIGHT = 700
PATIENCE = 60
# WebDriver's codes for the keys that type nothing.
KEYS = {"Tab": "\ue004", "Enter": "\ue007", "Shift": "\ue008", "ArrowRight": "\ue014"}


class Tab(ABC):
    @abstractmethod
    def visit(self, address): ...

    @abstractmethod
    def run(self, function, argument=None):
        """What a JavaScript function returns, once any promise has settled."""

    @abstractmethod
    def click(self, selector): ...

    @abstractmethod
    def press(self, keys):
        """One key, or several together, such as `Shift+Tab`."""

    @abstractmethod
    def emulate(self, *, width=1280, dark=False, media="screen"): ...

    @abstractmethod
    def take_faults(self):
        """The console's errors since the last call. A request is one, as the page's policy forbids all."""

    def each(self, selector, expression):
        """An expression in `e`, for each element that matches."""
        return self.run(f"s => [...document.querySelectorAll(s)].map(e => {expression})", selector)

    def texts(self, selector):
        """Of the elements that are shown."""
        found = self.each(selector, "e.checkVisibility({visibilityProperty: true}) ? e.innerText : null")
        return [text for text in found if text is not None]

    def text(self, selector):
        (only,) = self.texts(selector)
        return only

    def fill(self, selector, value):
        (_,) = self.each(
            selector, f"(e.value = {json.dumps(str(value))}, e.dispatchEvent(new Event('input')))"
        )

    def settle(self):
        self.run("() => new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")


class Chromium(Tab):
    def __init__(self, page):
        self._page, self._faults = page, []
        page.set_default_timeout(1000 * PATIENCE)
        page.on("console", lambda message: self._faults.append(message.text))
        page.on("pageerror", lambda error: self._faults.append(error))
        page.on("request", lambda sent: sent.is_navigation_request() or self._faults.append(sent.url))

    def visit(self, address):
        self._page.goto(address)

    def run(self, function, argument=None):
        return self._page.evaluate(function, argument)

    def click(self, selector):
        self._page.click(selector)

    def press(self, keys):
        self._page.keyboard.press(keys)

    def emulate(self, *, width=1280, dark=False, media="screen"):
        self._page.set_viewport_size({"width": width, "height": HEIGHT})
        self._page.emulate_media(media=media, color_scheme="dark" if dark else "light")
        self.settle()

    def take_faults(self):
        faults, self._faults = self._faults, []
        return faults


class Firefox(Tab):
    def __init__(self, stream):
        self._stream = stream
        self._receive()
        self._send("WebDriver:NewSession")
        self._send("WebDriver:SetWindowRect", width=1400, height=HEIGHT + 200)

    def _receive(self):
        length = b"".join(iter(lambda: self._stream.read(1) or b":", b":"))
        return json.loads(self._stream.read(int(length)))

    def _send(self, command, **parameters):
        message = json.dumps([0, 0, command, parameters]).encode()
        self._stream.write(b"%d:%b" % (len(message), message))
        self._stream.flush()
        *_, error, answer = self._receive()
        assert not error, error["message"]
        return answer and answer.get("value")

    def _run_in_the_window(self, function, argument=None):
        """Outside the page, where the browser's own settings are."""
        self._send("Marionette:SetContext", value="chrome")
        try:
            return self.run(function, argument)
        finally:
            self._send("Marionette:SetContext", value="content")

    def visit(self, address):
        self._send("WebDriver:Navigate", url=address)

    def run(self, function, argument=None):
        return self._send(
            "WebDriver:ExecuteScript", script=f"return ({function})(arguments[0])", args=[argument]
        )

    def click(self, selector):
        (element,) = self._send("WebDriver:FindElement", using="css selector", value=selector).values()
        self._send("WebDriver:ElementClick", id=element)

    def press(self, keys):
        codes = [KEYS.get(key, key) for key in keys.split("+")]
        strokes = [{"type": "keyDown", "value": code} for code in codes]
        strokes += [{"type": "keyUp", "value": code} for code in reversed(codes)]
        self._send("WebDriver:PerformActions", actions=[{"type": "key", "id": "keys", "actions": strokes}])

    def emulate(self, *, width=1280, dark=False, media="screen"):
        scheme = "dark" if dark else "light"
        # Firefox always prints in the light theme.
        theme = f" and (prefers-color-scheme: {scheme})" if media == "screen" else ""
        # A window cannot be as narrow as a phone, but the frame that holds the page can.
        self._run_in_the_window(
            """([width, scheme, media]) => {
              const frame = gBrowser.selectedBrowser;
              frame.style.minWidth = frame.style.maxWidth = `${width}px`;
              frame.getBoundingClientRect();
              frame.browsingContext.prefersColorSchemeOverride = scheme;
              frame.browsingContext.mediumOverride = media;
            }""",
            [width, scheme, media],
        )
        self.run(
            """query => new Promise(function look(done) {
              matchMedia(query).matches ? done() : setTimeout(look, 5, done);
            })""",
            f"{media} and (width: {width}px){theme}",
        )
        self.settle()

    def take_faults(self):
        # Only a privileged script can read the console of the page's process.
        script = """
          const all = Services.console.getMessageArray().filter(m => m instanceof Ci.nsIScriptError);
          const ofThePage = all.filter(m => m.sourceName.startsWith("file:"));
          Services.console.reset();
          return ofThePage.filter(m => !(m.flags & (m.warningFlag | m.infoFlag))).map(m => m.message);
        """
        return self._send("WebDriver:ExecuteScript", script=script, args=[], sandbox="system")


def _program(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"{names[0]} is not on PATH")


@contextmanager
def chromium(_folder):
    playwright, program = pytest.importorskip("playwright.sync_api"), _program("chromium", "chromium-browser")
    with playwright.sync_playwright() as driver:
        yield Chromium(driver.chromium.launch(executable_path=program).new_page())


@contextmanager
def firefox(profile):
    # Given 0, Firefox takes a free port and writes its number into the profile.
    (profile / "user.js").write_text('user_pref("marionette.port", 0);')
    flags = [
        "--headless",
        "--no-remote",
        "--marionette",
        "--remote-allow-system-access",
        "--profile",
        profile,
    ]
    command, port = [_program("firefox-esr"), *flags], profile / "MarionetteActivePort"
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            deadline = time.monotonic() + PATIENCE
            while not (port.exists() and port.read_text()):
                assert process.poll() is None and time.monotonic() < deadline, "Firefox did not start"
                time.sleep(0.05)
            with (
                socket.create_connection(("127.0.0.1", int(port.read_text())), PATIENCE) as connection,
                connection.makefile("rwb") as stream,
            ):
                yield Firefox(stream)
        finally:
            process.terminate()
