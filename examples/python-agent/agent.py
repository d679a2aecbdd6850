"""A travel agent in a terminal: the OpenAI Agents SDK over waybill's MCP endpoint.

Set WAYBILL_URL and WAYBILL_TOKEN as `waybill dev` prints them, and WAYBILL_MODEL_URL,
WAYBILL_MODEL and WAYBILL_MODEL_KEY for any OpenAI-compatible API. Type a message a line.
"""

import asyncio
import os
import sys
from datetime import UTC, datetime

from agents import (
    Agent,
    OpenAIChatCompletionsModel,
    Runner,
    SQLiteSession,
    set_tracing_disabled,
)
from agents.mcp import MCPServerStreamableHttp
from openai import AsyncOpenAI

INSTRUCTIONS = f"""You are a travel agent. Today is {datetime.now(UTC):%A %Y-%m-%d}.
Ask for travelers' details; never make them up. Give the traveler the payment link.
Write plain words: no tool names, ids or tokens."""


async def main() -> None:
    set_tracing_disabled(True)  # Traces would take travelers' details to OpenAI.
    api = AsyncOpenAI(
        base_url=os.environ["WAYBILL_MODEL_URL"],
        api_key=os.environ.get("WAYBILL_MODEL_KEY", "none"),
    )
    async with MCPServerStreamableHttp(
        {
            "url": f"{os.environ['WAYBILL_URL']}/mcp",
            "headers": {"Authorization": f"Bearer {os.environ['WAYBILL_TOKEN']}"},
        },
        cache_tools_list=True,
        client_session_timeout_seconds=40,  # `book` may take 30.
    ) as waybill:
        agent = Agent(
            name="Travel agent",
            instructions=INSTRUCTIONS,
            model=OpenAIChatCompletionsModel(os.environ["WAYBILL_MODEL"], api),
            mcp_servers=[waybill],
        )
        session = SQLiteSession("terminal")  # In memory.
        while message := await asyncio.to_thread(sys.stdin.readline):
            result = await Runner.run(agent, message, session=session)
            print(result.final_output, flush=True)


if __name__ == "__main__":
    asyncio.run(main())
