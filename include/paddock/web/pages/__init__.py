"""The web pages. Each is rendered on the server, and does only what its caller could do through the API."""

from fastapi import APIRouter

from paddock.web.pages import arena, assets, chat, compare, leaderboard, submission, submit

router = APIRouter()
for _module in (leaderboard, submission, submit, chat, arena, compare, assets):
    router.include_router(_module.router)
