"""A process that imports the libraries once, and forks each local worker from itself.

That saves a second of processor time for every further worker and every replacement, and they
share the libraries' memory. Python's own fork server would import the caller's script, and so need
a `__main__` guard in it. Forking is safe only on Linux.
"""

import os
import signal
import socket
import struct
from contextlib import suppress
from multiprocessing.connection import Connection, wait

from pilah.execution import worker

_NUMBER = struct.Struct("i")


class ForkServer:
    """Starts that process, and asks it for workers without waiting for its imports."""

    def __init__(self) -> None:
        self._control, theirs = socket.socketpair()
        self._control.setblocking(True)
        with theirs:
            self.process = worker.spawn(_serve_forks, theirs)

    def is_alive(self) -> bool:
        """Its socket tells sooner than its process does: unasked, it can only say that it ended."""
        return self.process.is_alive() and not wait([self._control], 0)

    def fork(self, connection: Connection) -> None:
        """Ask for a worker at this end of a pipe. If none comes, the other end reads EOF."""
        with suppress(OSError):
            socket.send_fds(self._control, [_NUMBER.pack(0)], [connection.fileno()])

    def reap(self, pid: int) -> int | None:
        """Wait for a worker that has died or been killed, and give its exit status."""
        with suppress(OSError, struct.error):  # The server itself may have died.
            self._control.sendall(_NUMBER.pack(pid))
            return _NUMBER.unpack(self._control.recv(_NUMBER.size))[0]
        return None

    def close(self) -> None:
        if self.process.is_alive():
            os.kill(self.process.pid, signal.SIGKILL)
        self.process.join()
        self._control.close()


def _serve_forks(control: socket.socket, parent: int) -> None:
    """Answer a `ForkServer` until the coordinator closes the socket or dies."""
    worker.set_up()
    import numpy as np

    control.setblocking(True)
    with suppress(OSError):
        while (request := socket.recv_fds(control, _NUMBER.size, 1))[0]:
            if not request[1]:
                _, status = os.waitpid(_NUMBER.unpack(request[0])[0], 0)
                control.sendall(_NUMBER.pack(os.waitstatus_to_exitcode(status)))
                continue
            with Connection(request[1][0]) as connection:
                if not os.fork():
                    try:
                        control.close()
                        np.random.seed()
                        worker.watch(parent)
                        worker.answer(connection)
                    finally:
                        os._exit(1)
