"""The Hushmove app, for phones, watches and desktops. It uses only the SDK's public names."""

import os

# Kivy reads these once, on import. By default it would take over the command line, and copy standard
# error and every library's debug log (websockets' holds tickets) to files in the home folder.
os.environ.update(KIVY_NO_ARGS="1", KIVY_NO_CONFIG="1", KIVY_NO_FILELOG="1", KIVY_LOG_MODE="PYTHON")
