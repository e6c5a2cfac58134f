"""`python stopping.py REGEX ARGUMENTS` is `bearingflow ARGUMENTS`, but freezes on the way.

It stops itself just after it has opened a file for writing whose path matches. A test can then
bring about a fault at an exact moment, and kill the process or let it go on.
"""

import os
import re
import signal
import sys

from bearingflow.cli.main import main

waiting = [re.compile(sys.argv.pop(1))]


def freeze(*_):
    sys.setprofile(None)
    os.kill(os.getpid(), signal.SIGSTOP)


def watch(event, details):
    writes = event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)
    if writes and waiting and waiting[0].search(str(details[0])):
        waiting.clear()
        # This hook comes before the file is opened, and the next call or return after it.
        sys.setprofile(freeze)


sys.addaudithook(watch)
main()
