-- pgaq.selection_0 to pgaq.selection_31: the cursors of selective dequeues.
--
-- A selection is a lane and what is sought in it. A connection may use any number of them, and
-- cannot drop a setting, so they share 32 settings by a hash. Each holds the latest selection that
-- fell to it, with its cursor. Like pgaq.cursor_LANE they roll back, and can be forged.

create or replace function pgaq_private.selection_setting(selection text)
returns text language sql immutable as $$
  select 'pgaq.selection_' || (hashtext(selection) & 31)::text
$$;

-- Whether the connection has lately used this selection, and the cursor that it saved, if any.
create or replace function pgaq_private.saved_selection(
  selection text, out is_known boolean, out c pgaq_private.cursor
) language plpgsql stable as $$
declare
  saved constant text[] :=
    nullif(current_setting(pgaq_private.selection_setting(selection), true), '')::text[];
begin
  is_known := saved[1] is not distinct from selection;
  if is_known then
    c := saved[2]::pgaq_private.cursor;
  end if;
end $$;

-- ROLLBACK PREPARED undoes takes and yet keeps settings. So where transactions can be prepared,
-- one that has written, and so may have taken messages, keeps the cursor to itself.
create or replace function pgaq_private.save_selection(selection text, c pgaq_private.cursor)
returns void language plpgsql as $$
begin
  perform set_config(pgaq_private.selection_setting(selection), array[selection, c::text]::text,
    txid_current_if_assigned() is not null and current_setting('max_prepared_transactions') <> '0');
end $$;
