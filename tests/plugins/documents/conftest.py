import pytest


@pytest.fixture
def send(owner):
    """Sends a file, and returns what the model is told about it."""

    async def send(name, data, user=owner):
        await user.say("What is this?", files={name: data})
        return user.gateway.model.last.partition("\n")[2].removesuffix(" Caption: What is this?")

    return send
