package pgaq.jms;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import jakarta.jms.JMSException;
import jakarta.jms.MessageFormatException;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A queue of one of the types {@code sys.aq$_jms_*message}.
 *
 * @param only the one kind of body that the type holds, or null for the general type
 */
record OracleFormat(Kind only) implements Format {
    private static final Pattern TYPE = Pattern.compile("(?:sys\\.)?\"?aq\\$_jms_(?:(text|bytes|map)_)?message\"?");
    /** In the order of Oracle's numbers for {@code message_type}. */
    private static final List<Kind> KINDS = List.of(Kind.TEXT, Kind.BYTES, Kind.STREAM, Kind.MAP, Kind.OBJECT);
    /** The properties that are fields of {@code sys.aq$_jms_header}. */
    private static final Map<String, String> FIELDS = Map.of(
            "JMSXUserID", "userid", "JMSXAppID", "appid", Headers.GROUP, "groupid", "JMSXGroupSeq", "groupseq");
    /** A longer body goes in the LOB field, where programs written for Oracle look for it. */
    private static final int LONGEST_VARCHAR2 = 4000;
    private static final int LONGEST_RAW = 2000;

    static Optional<Format> of(String payloadType) {
        Matcher type = TYPE.matcher(payloadType);
        if (!type.matches()) {
            return Optional.empty();
        }
        return Optional.of(new OracleFormat(type.group(1) == null ? null : Kind.named(type.group(1))));
    }

    @Override
    public Body pack(PgaqMessage message, ObjectNode headers) throws JMSException {
        Kind kind = message.kind();
        if (only != null && kind != only) {
            throw new MessageFormatException("the queue takes only " + only.label() + " messages");
        }
        ObjectNode payload = Json.object().set("header", header(message));
        if (only == null && kind != Kind.NONE) {
            payload.put("message_type", KINDS.indexOf(kind));
        }
        if (message instanceof PgaqTextMessage textMessage) {
            String text = Objects.requireNonNullElse(textMessage.getText(), "");
            payload.put("text_len", text.codePointCount(0, text.length()));
            payload.put(text.getBytes(UTF_8).length > LONGEST_VARCHAR2 ? "text_lob" : "text_vc", textMessage.getText());
        } else if (message instanceof PgaqMapMessage map) {
            payload.set("entries", JsonValues.object(map.entries(), JsonValues::typed));
        } else if (kind != Kind.NONE) {
            byte[] bytes = BytesFormat.bytesOf(message);
            payload.put("bytes_len", bytes.length);
            payload.set(bytes.length > LONGEST_RAW ? "bytes_lob" : "bytes_raw", JsonValues.plain(bytes));
        }
        return new Body(payload.toString(), null);
    }

    private static ObjectNode header(PgaqMessage message) throws JMSException {
        ObjectNode header = Json.object().put("type", message.getJMSType());
        if (message.getJMSReplyTo() != null) {
            String address = OracleNames.fromNative(Destinations.nameOf(message.getJMSReplyTo()));
            header.putObject("replyto").put("address", address).put("protocol", 0);
        }
        ObjectNode properties = header.putObject("properties");
        Headers.sentProperties(message).forEach((name, value) -> {
            if (FIELDS.containsKey(name)) {
                header.set(FIELDS.get(name), JsonValues.plain(value));
            } else {
                properties.set(name, JsonValues.typed(value));
            }
        });
        return header;
    }

    @Override
    public PgaqMessage unpack(Body body, JsonNode headers) throws IOException {
        JsonNode payload = Json.read(body.payload());
        PgaqMessage message = unpackBody(payload);
        JsonNode header = payload.path("header");
        message.properties().putAll(JsonValues.entries(header.path("properties"), JsonValues::fromTyped));
        FIELDS.forEach((name, field) -> {
            if (header.hasNonNull(field)) {
                message.properties().put(name, JsonValues.infer(header.get(field)));
            }
        });
        message.setJMSType(header.path("type").textValue());
        // An agent does not say whether it is a topic. The header does, if the sender was JMS.
        String address = header.path("replyto").path("address").textValue();
        if (address != null && !headers.has(Headers.REPLY_TO)) {
            message.setJMSReplyTo(Destinations.queue(OracleNames.toNative(address)));
        }
        return message;
    }

    private PgaqMessage unpackBody(JsonNode payload) throws IOException {
        Kind kind = only;
        if (kind == null) {
            kind = payload.hasNonNull("message_type") ? KINDS.get(payload.get("message_type").intValue()) : Kind.NONE;
        }
        return switch (kind) {
            case TEXT -> new PgaqTextMessage(either(payload, "text_vc", "text_lob"));
            case MAP -> new PgaqMapMessage(JsonValues.entries(payload.path("entries"), JsonValues::fromTyped));
            default -> BytesFormat.fromBytes(kind,
                    JsonValues.bytea(Objects.requireNonNullElse(either(payload, "bytes_raw", "bytes_lob"), "")));
        };
    }

    private static String either(JsonNode payload, String shortField, String longField) {
        return payload.path(payload.hasNonNull(shortField) ? shortField : longField).textValue();
    }

    @Override
    public String propertySql(String name) {
        String field = Headers.TYPE.equals(name) ? "type" : FIELDS.get(name);
        String path = field != null ? "'" + field + "'" : "'properties' -> " + Selector.literal(name) + " -> 'value'";
        return "coalesce(nullif(payload -> 'header' -> " + path + ", 'null'), " + Format.super.propertySql(name) + ")";
    }
}
