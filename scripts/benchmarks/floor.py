"""The floor: a bare aiogram and ollama echo bot that stores nothing. `floor.py TOKEN TELEGRAM_URL MODEL_URL`"""

import asyncio
import sys

from aiogram import Bot, Dispatcher
from aiogram.client.session.aiohttp import AiohttpSession
from aiogram.client.telegram import TelegramAPIServer
from aiogram.types import Message
from ollama import AsyncClient


async def main(token: str, telegram: str, model: str) -> None:
    dispatcher, client = Dispatcher(), AsyncClient(model)

    @dispatcher.message()
    async def answer(message: Message) -> None:
        pieces = await client.chat(
            "qwen3:8b", [{"role": "user", "content": f"\n{message.text}"}], stream=True
        )
        await message.answer("".join([piece.message.content or "" async for piece in pieces]))

    await dispatcher.start_polling(Bot(token, AiohttpSession(api=TelegramAPIServer.from_base(telegram))))


asyncio.run(main(*sys.argv[1:]))
