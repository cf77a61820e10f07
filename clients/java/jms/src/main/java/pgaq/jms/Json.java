package pgaq.jms;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.datatype.jsr310.JavaTimeModule;
import jakarta.jms.MessageFormatException;
import java.io.IOException;

/** JSON as PostgreSQL's jsonb takes and gives it. */
final class Json {
    /** Numbers stay as they are written. Fields are named as in SQL, and a type may gain some. */
    static final ObjectMapper MAPPER = JsonMapper
            .builder(JsonFactory.builder().streamReadConstraints(StreamReadConstraints.builder()
                    .maxStringLength(Integer.MAX_VALUE).maxNameLength(Integer.MAX_VALUE).build()).build())
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
            .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
            .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .disable(SerializationFeature.WRITE_DATES_AS_TIMESTAMPS)
            .addModule(new JavaTimeModule())
            .addModule(new SimpleModule().addSerializer(byte[].class, new ByteaWriter())
                    .addDeserializer(byte[].class, new ByteaReader()))
            .build();

    /** pgaq's limit. */
    private static final int MAX_DEPTH = 100;
    /** jsonb writes a number out in full, so a far exponent would swell the message. */
    private static final int MAX_EXPONENT = 400;
    private static final char REPLACEMENT = 0xFFFD;

    private Json() {
    }

    static ObjectNode object() {
        return MAPPER.createObjectNode();
    }

    static JsonNode read(String json) throws IOException {
        return json == null ? NullNode.instance : MAPPER.readTree(json);
    }

    /** The driver would turn half a surrogate pair into a question mark, with no error. */
    static String requireUnicode(String text) throws MessageFormatException {
        if (text != null && !isUnicode(text)) {
            throw new MessageFormatException("the message has text with half a surrogate pair");
        }
        return text;
    }

    /** PostgreSQL's text cannot hold a NUL. */
    static String withoutNul(String text) {
        return text.replace('\0', REPLACEMENT);
    }

    /** Whether the text is a JSON object or array that pgaq can store as such. */
    static boolean isDocument(String text) {
        String trimmed = text.stripLeading();
        if (!trimmed.startsWith("{") && !trimmed.startsWith("[")) {
            return false;
        }
        try (JsonParser parser = MAPPER.createParser(text)) {
            do {
                if (!isStorable(parser.nextToken(), parser)) {
                    return false;
                }
            } while (!parser.getParsingContext().inRoot());
            return parser.nextToken() == null;
        } catch (IOException | NumberFormatException e) {
            return false;
        }
    }

    private static boolean isStorable(JsonToken token, JsonParser parser) throws IOException {
        return switch (token) {
            case FIELD_NAME, VALUE_STRING -> parser.getText().indexOf('\0') < 0 && isUnicode(parser.getText());
            case VALUE_NUMBER_FLOAT -> Math.abs((long) parser.getDecimalValue().scale()) <= MAX_EXPONENT;
            default -> parser.getParsingContext().getNestingDepth() < MAX_DEPTH;
        };
    }

    private static boolean isUnicode(String text) {
        for (int i = 0; i < text.length(); i++) {
            if (Character.isSurrogate(text.charAt(i)) && !Character.isSupplementaryCodePoint(text.codePointAt(i++))) {
                return false;
            }
        }
        return true;
    }

    /** Jackson would write Base64, whose letters PostgreSQL would take for the bytes themselves. */
    private static final class ByteaWriter extends JsonSerializer<byte[]> {
        @Override
        public void serialize(byte[] bytes, JsonGenerator output, SerializerProvider unused) throws IOException {
            output.writeString(JsonValues.plain(bytes).textValue());
        }
    }

    private static final class ByteaReader extends JsonDeserializer<byte[]> {
        @Override
        public byte[] deserialize(JsonParser input, DeserializationContext context) throws IOException {
            return JsonValues.bytea(context.readValue(input, String.class));
        }
    }
}
