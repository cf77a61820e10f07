-- The hint `tenants`; see store/table/places/set_tenants_aside.sql.

-- The positions of all the rows that a cursor has set aside by tenant.
create or replace function pgaq_private.tenants_positions(c pgaq_private.cursor)
returns nummultirange language sql stable as $$
  select coalesce(range_agg(span), '{}')
  from jsonb_each_text(c.keys -> 'tenants'), unnest(value::nummultirange) span
$$;

-- A tenant's positions with a span added. A later span lengthens the last, to keep them few. An
-- earlier one, as of a retry, stays apart, since the rows between are dead.
create or replace function pgaq_private.with_span(positions nummultirange, span numrange)
returns nummultirange language sql immutable as $$
  select case
    when positions is null then multirange(span)
    else pgaq_private.coarsen(
      positions + multirange(numrange(least(lower(span), upper(positions)), upper(span))))
  end
$$;

-- The window of a cursor that has set tenants aside holds only while those are at their limit. So
-- its pattern `still_running` begins with this sign, and matches no snapshot until a take that has
-- looked at their places removes it.
create or replace function pgaq_private.sign_of_tenants()
returns text language sql immutable as $$
  select '+'
$$;
