"""What holds for pictures on all three platforms."""

import pytest
from PIL import Image

from sayso.testing import eventually
from tests.pictures import snapshot
from tests.servers.signal import SignalDriver
from tests.servers.telegram import TelegramDriver
from tests.servers.whatsapp import WhatsAppDriver


@pytest.mark.parametrize("platform", [TelegramDriver, WhatsAppDriver, SignalDriver])
async def test_a_heic_sent_as_a_file_is_read_and_loses_its_location(start, platform):
    async with platform() as driver:
        gateway = await start(driver.config())
        await driver.send_picture(snapshot("TOTAL 42", "HEIF"), "What is this?", as_file="receipt.HEIC")
        await eventually(driver.shown, seconds=90)
    assert "TOTAL 42" in gateway.model.last
    [kept] = (gateway.data_dir / "media").iterdir()
    with Image.open(kept) as image:
        assert not image.getexif()
