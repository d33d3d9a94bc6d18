"""What a browser opens. Everything comes from this server, so it works with no internet."""

from fastapi import FastAPI
from fastapi.openapi.docs import get_swagger_ui_html
from starlette.responses import HTMLResponse, RedirectResponse
from starlette.staticfiles import StaticFiles


def add_pages(api: FastAPI) -> None:
    # Links are relative, so the pages also work behind a proxy that adds a path prefix.
    @api.get("/", include_in_schema=False)
    async def home() -> RedirectResponse:
        return RedirectResponse("docs")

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
