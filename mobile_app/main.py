"""The entry point on a phone. On a desktop, run `hushmove app`."""

import os

import certifi

import hushmove_app  # noqa: F401  (sets Kivy up before it is imported)

# isort: split
from kivy.utils import platform

from hushmove_app.app import HushmoveApp
from hushmove_app.phone import android_host, ios_host

if __name__ == "__main__":
    if platform not in ("android", "ios"):
        raise SystemExit("This starts the app on a phone. On a desktop, run: hushmove app")
    # A phone's Python cannot read the system's CAs, which a profile with no CA of its own relies on.
    os.environ["SSL_CERT_FILE"] = certifi.where()
    HushmoveApp(android_host() if platform == "android" else ios_host()).run()
