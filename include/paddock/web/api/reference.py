"""The OpenAPI document, and Swagger UI from files of our own."""

from importlib.resources import files
from typing import Any, Literal

from fastapi import APIRouter, Request
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import FileResponse, HTMLResponse

from paddock.web.pages import assets

router = APIRouter(include_in_schema=False)

_STYLE = """<style>
.renderedMarkdown p { line-height: 2 }
body > nav { max-width: 1420px; margin: auto; padding: 16px 20px 0; font: 600 14px sans-serif }
body > nav a { color: #1c5bbf }
.dark-mode body > nav a { color: #7db1ff }
</style>"""
_WAY_BACK = '<nav><a href="../">&larr; Back to Paddock</a></nav>'


@router.get("/openapi.json")
def document(request: Request) -> dict[str, Any]:
    return {**request.app.openapi(), "servers": [{"url": request.scope["root_path"] or "/"}]}


@router.get("/docs")
def page() -> HTMLResponse:
    swagger = get_swagger_ui_html(
        title="Paddock's API",
        openapi_url="openapi.json",
        swagger_js_url="docs/swagger-ui-bundle.js",
        swagger_css_url="docs/swagger-ui.css",
        swagger_favicon_url="data:,",
        swagger_ui_parameters={"validatorUrl": None},
    )
    theme = f'<script src="../static/theme.js?v={assets.VERSION}"></script>'
    html = bytes(swagger.body).decode().replace("</head>", f"{theme}{_STYLE}</head>")
    return HTMLResponse(html.replace("<body>", f"<body>{_WAY_BACK}"))


@router.get("/docs/{name}")
def asset(name: Literal["swagger-ui-bundle.js", "swagger-ui.css"]) -> FileResponse:
    return FileResponse(str(files("fastapi_offline") / "static" / name))
