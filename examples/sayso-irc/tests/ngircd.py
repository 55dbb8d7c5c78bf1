"""A real IRC server on loopback, for the length of a test."""

import asyncio
import os
import shutil
import socket
from contextlib import asynccontextmanager

from sayso.testing import eventually

PASSWORD = "server-password"
CONFIG = """
[Global]
Name = irc.sayso.test
Info = For tests
Listen = 127.0.0.1
Ports = {port}
Password = {password}
MotdPhrase = Hello
[Limits]
MaxConnectionsIP = 0
MaxPenaltyTime = 0
[Options]
DNS = no
Ident = no
PAM = no
"""


@asynccontextmanager
async def ngircd(folder):
    """Gives the port."""
    program = shutil.which("ngircd", path=os.pathsep.join([*os.get_exec_path(), "/usr/sbin"]))
    assert program, "Install ngircd."
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (config := folder / "ngircd.conf").write_text(CONFIG.format(port=port, password=PASSWORD))
    with (log := folder / "ngircd.log").open("w") as output:
        server = await asyncio.create_subprocess_exec(program, "-n", "-f", config, stdout=output)
    try:
        await eventually(lambda: "Now listening" in log.read_text())
        yield port
    finally:
        server.terminate()
        await server.wait()
