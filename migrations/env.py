"""Runs the revisions on gxdb's own tables, and keeps the views in step with them."""

from alembic import context
from sqlalchemy import Connection

from gxdb.models import Base
from gxdb.models.base import PREFIX, VERSION_TABLE
from gxdb.models.views import create_views, drop_views
from gxdb.store.connection import Store


def migrate(connection: Connection) -> None:
    context.configure(
        connection=connection,
        target_metadata=Base.metadata,
        version_table=VERSION_TABLE,
        include_name=lambda name, kind, _: kind != "table" or (name or "").startswith(PREFIX),
        render_as_batch=True,
    )
    migration = context.get_context()
    before = migration.get_current_revision()
    if before and migration.opts.get("destination_rev") == "base":
        drop_views(connection)
    context.run_migrations()
    if before != migration.get_current_revision() == context.get_head_revision():
        create_views(connection)


if "connection" in context.config.attributes:
    migrate(context.config.attributes["connection"])
else:
    with Store().migrating() as own:
        migrate(own)
