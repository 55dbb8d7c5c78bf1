"""What Sayso needs of signalbot's private names. If one of these fails after an upgrade, see sayso_signal/client.py."""

import json

import aiohttp
import pytest
from signalbot import DataMessage, SendMessage

from sayso_signal.client import Client
from tests.servers.signal import NUMBER


@pytest.fixture
def client(server):
    return Client(server.url, NUMBER)


async def test_a_send_goes_through_our_session_and_names_whom_it_missed(client, driver, server):
    statuses = []

    async def look(response):
        statuses.append(response.status)

    server.faults.append(("partly", "NETWORK_FAILURE"))
    async with aiohttp.ClientSession(raise_for_status=look) as http:
        _, missed = await client.send(http, driver.person.uuid, SendMessage(text="hello"))
    assert (statuses, missed) == ([201], ["NETWORK_FAILURE"])


async def test_reading_a_frame_downloads_nothing(client, driver, server):
    content = server.content("look", attachments=[server.attachment(b"data", "text/plain")])
    message = await client.parse(json.dumps(server.frame(driver.person, dataMessage=content)))
    assert (type(message), server.downloaded) == (DataMessage, [])
