-- A receipt is position:delivery:attempt:transaction:lane:place. A hold's receipt names the holding
-- transaction and the row's place. A lease outlives both, so its transaction is 0 and it has no
-- place. A row that is replaced gets a new delivery number, which ends its receipts.
create or replace function pgaq_private.receipt(
  pos numeric, delivery bigint, attempt int, holder text, lane int, place tid
) returns text language sql stable as $$
  select concat_ws(':', pos, delivery, attempt, coalesce(holder, '0'), lane,
    case when holder is not null then place end)
$$;

create or replace function pgaq_private.is_receipt(receipt text)
returns boolean language sql immutable as $$
  select receipt collate "C" ~ '^-?[0-9]+:-?[0-9]+:[0-9]{1,9}:[0-9]+:[0-9]+(:[(0-9,)]+)?$'
$$;

create or replace function pgaq_private.receipt_part(receipt text, part text)
returns text language sql immutable as $$
  select split_part(receipt, ':', case part
    when 'position' then 1 when 'delivery' then 2 when 'attempt' then 3
    when 'holder' then 4 when 'lane' then 5 when 'place' then 6 end)
$$;
