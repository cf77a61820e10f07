package pgaq.jms;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.BooleanNode;
import com.fasterxml.jackson.databind.node.DecimalNode;
import com.fasterxml.jackson.databind.node.LongNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.postgresql.util.PGbytea;

/**
 * JMS's values as JSON. A plain value is what other languages expect, such as {@code 1}. A typed one, such as
 * {@code {"type": "long", "value": 1}}, loses nothing, and is the form that the Oracle layer has.
 */
final class JsonValues {
    private static final Map<Class<?>, String> TYPES = Map.of(
            String.class, "string", Boolean.class, "boolean", Byte.class, "byte", Short.class, "short",
            Integer.class, "int", Long.class, "long", Float.class, "float", Double.class, "double",
            Character.class, "char", byte[].class, "bytes");

    private JsonValues() {
    }

    static String typeOf(Object value) {
        return value == null ? "string" : TYPES.get(value.getClass());
    }

    static JsonNode plain(Object value) {
        if (value == null) {
            return NullNode.instance;
        } else if (value instanceof Boolean flag) {
            return BooleanNode.valueOf(flag);
        } else if (value instanceof byte[] bytes) {
            return new TextNode("\\x" + HexFormat.of().formatHex(bytes));
        } else if (value instanceof Float || value instanceof Double) {
            return fraction((Number) value);
        } else if (value instanceof Number number) {
            return new LongNode(number.longValue());
        }
        return new TextNode(value.toString());
    }

    /** It always has a decimal point, by which a reader and a selector tell it from a whole number. */
    private static JsonNode fraction(Number number) {
        boolean fitsJsonb = Double.isFinite(number.doubleValue()) && Double.compare(number.doubleValue(), -0.0) != 0;
        if (!fitsJsonb) {
            return new TextNode(number.toString());
        }
        BigDecimal decimal = new BigDecimal(number.toString());
        return new DecimalNode(decimal.setScale(Math.max(decimal.scale(), 1)));
    }

    /** The likeliest Java value for a plain one. An object or an array is given as its text. */
    static Object infer(JsonNode plain) {
        if (plain.isNull() || plain.isMissingNode()) {
            return null;
        } else if (plain.isBoolean()) {
            return plain.booleanValue();
        } else if (plain.isIntegralNumber() && plain.canConvertToInt()) {
            return plain.intValue();
        } else if (plain.isIntegralNumber() && plain.canConvertToLong()) {
            return plain.longValue();
        } else if (plain.isNumber()) {
            return plain.doubleValue();
        }
        return plain.isTextual() ? plain.textValue() : plain.toString();
    }

    /** Whether {@link #infer} gives the value back from its plain form. */
    static boolean survivesPlain(Object value) {
        return Objects.equals(value, infer(plain(value)));
    }

    static Object as(String type, JsonNode plain) {
        if (plain.isNull() || plain.isMissingNode()) {
            return null;
        }
        String text = plain.asText();
        return switch (type) {
            case "byte" -> Byte.valueOf(text);
            case "short" -> Short.valueOf(text);
            case "int" -> Integer.valueOf(text);
            case "long" -> Long.valueOf(text);
            case "float" -> Float.valueOf(text);
            case "double" -> Double.valueOf(text);
            case "char" -> text.charAt(0);
            case "bytes" -> bytea(text);
            default -> infer(plain);
        };
    }

    static byte[] bytea(String text) {
        try {
            return PGbytea.toBytes(text.getBytes(UTF_8));
        } catch (SQLException e) {
            throw new IllegalArgumentException("the text is no bytea", e);
        }
    }

    static ObjectNode typed(Object value) {
        return Json.object().put("type", typeOf(value)).set("value", plain(value));
    }

    static Object fromTyped(JsonNode typed) {
        return as(typed.path("type").asText(), typed.path("value"));
    }

    static ObjectNode object(Map<String, Object> entries, Function<Object, JsonNode> form) {
        ObjectNode object = Json.object();
        entries.forEach((name, value) -> object.set(name, form.apply(value)));
        return object;
    }

    static ArrayNode array(List<Object> fields, Function<Object, JsonNode> form) {
        return Json.MAPPER.createArrayNode().addAll(fields.stream().map(form).toList());
    }

    static Map<String, Object> entries(JsonNode object, Function<JsonNode, Object> reader) {
        Map<String, Object> entries = new LinkedHashMap<>();
        object.properties().forEach(entry -> entries.put(entry.getKey(), reader.apply(entry.getValue())));
        return entries;
    }

    static List<Object> fields(JsonNode array, Function<JsonNode, Object> reader) {
        List<Object> fields = new ArrayList<>();
        array.forEach(field -> fields.add(reader.apply(field)));
        return fields;
    }
}
