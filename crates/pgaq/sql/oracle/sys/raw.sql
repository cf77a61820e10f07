-- Oracle's functions of RAW, which is bytea. Text becomes bytes as UTF-8, whatever the database's
-- encoding.

-- An odd number of digits gets a zero in front.
create or replace function sys.hextoraw(hex text) returns bytea
immutable return decode(repeat('0', length(hex) % 2) || hex, 'hex');

create or replace function sys.rawtohex(raw bytea) returns text
immutable return upper(encode(raw, 'hex'));

create or replace function sys.cast_to_raw(c text) returns bytea
stable return convert_to(c, 'UTF8');

create or replace function sys.cast_to_varchar2(r bytea) returns text
stable return convert_from(r, 'UTF8');
