"""For any ASGI server: `uvicorn app.main:app`. Settings come from the environment."""

from app.service import create_app
from app.settings import read_settings

app = create_app(read_settings())
