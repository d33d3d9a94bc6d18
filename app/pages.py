"""What a browser opens. Everything comes from this server, so it works with no internet."""

import mimetypes
from importlib.resources import files

from fastapi import FastAPI
from fastapi.openapi.docs import get_swagger_ui_html
from starlette.responses import HTMLResponse
from starlette.staticfiles import StaticFiles

# The playground holds the key and shows users' text, so it runs and reaches only this server.
_PLAYGROUND_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'"
}


def add_pages(api: FastAPI) -> None:
    playground = files("app").joinpath("static/index.html").read_bytes()
    # Windows can map .js to text/plain, which a browser refuses to run as a module.
    mimetypes.add_type("text/javascript", ".js")

    # Links are relative, so the pages also work behind a proxy that adds a path prefix.
    @api.get("/", include_in_schema=False)
    async def home() -> HTMLResponse:
        return HTMLResponse(playground, headers=_PLAYGROUND_HEADERS)

    @api.get("/docs", include_in_schema=False)
    async def docs() -> HTMLResponse:
        return get_swagger_ui_html(
            openapi_url="openapi.json",
            title="intentd API",
            swagger_js_url="docs/assets/swagger-ui-bundle.js",
            swagger_css_url="docs/assets/swagger-ui.css",
            swagger_favicon_url="static/favicon.svg",
            swagger_ui_parameters={"tryItOutEnabled": True, "validatorUrl": None},
        )

    api.mount("/docs/assets", StaticFiles(packages=[("fastapi_offline", "static")]))
    api.mount("/static", StaticFiles(packages=[("app", "static")]))
