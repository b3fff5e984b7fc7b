"""Lists are paged by headers, so that their bodies stay plain."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Query, Request, Response

MAX_LIMIT = 500


@dataclass
class _Paging:
    request: Request
    response: Response
    offset: Annotated[int, Query(ge=0, lt=2**31, description="How many to skip.")] = 0
    limit: Annotated[int, Query(ge=1, le=MAX_LIMIT, description="How many to give, at most.")] = 50

    def announce(self, total: int) -> None:
        self.response.headers["X-Total-Count"] = str(total)
        if (following := self.offset + self.limit) < total:
            query = self.request.url.include_query_params(offset=following).query
            self.response.headers["Link"] = f'<?{query}>; rel="next"'  # Relative, so true behind any proxy.


Paging = Annotated[_Paging, Depends()]
