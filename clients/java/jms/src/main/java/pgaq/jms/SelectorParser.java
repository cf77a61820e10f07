package pgaq.jms;

import jakarta.jms.InvalidSelectorException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;

/**
 * Parses a message selector into SQL, by recursive descent. Nothing is copied from the selector: operators come from
 * a fixed list, numbers are written anew, and strings and names become literals.
 */
final class SelectorParser {
    private static final int MAX_DEPTH = 100;

    /** Gives the value of an identifier. */
    interface Names {
        Term valueOf(String identifier) throws InvalidSelectorException;
    }

    private interface Rule {
        Term parse() throws InvalidSelectorException;
    }

    private final Deque<SelectorTokens.Token> tokens;
    private final Names names;
    private int depth;

    private SelectorParser(Deque<SelectorTokens.Token> tokens, Names names) {
        this.tokens = tokens;
        this.names = names;
    }

    static String toSql(String selector, Names names) throws InvalidSelectorException {
        SelectorParser parser = new SelectorParser(SelectorTokens.of(selector), names);
        Term whole = parser.disjunction();
        parser.expect(SelectorTokens.Type.END, "the end");
        return whole.as(Term.Type.BOOLEAN);
    }

    private Term disjunction() throws InvalidSelectorException {
        return joined("OR", () -> joined("AND", this::negation));
    }

    private Term joined(String keyword, Rule operand) throws InvalidSelectorException {
        Term first = operand.parse();
        List<String> parts = new ArrayList<>();
        while (accept(keyword) != null) {
            parts.add(operand.parse().as(Term.Type.BOOLEAN));
        }
        if (parts.isEmpty()) {
            return first;
        }
        parts.add(0, first.as(Term.Type.BOOLEAN));
        return Term.condition(String.join(" " + keyword + " ", parts));
    }

    private Term negation() throws InvalidSelectorException {
        if (accept("NOT") != null) {
            return Term.condition("not " + nested(this::negation).as(Term.Type.BOOLEAN));
        }
        return comparison();
    }

    private Term comparison() throws InvalidSelectorException {
        Term left = sum();
        String operator = accept("=", "<>", "<", "<=", ">", ">=", "IS", "NOT", "BETWEEN", "IN", "LIKE");
        if (operator == null) {
            return left;
        }
        return switch (operator) {
            case "=", "<>" -> left.equality(operator, sum());
            case "<", "<=", ">", ">=" -> left.ordering(operator, sum());
            case "IS" -> nullTest(left);
            case "NOT" -> membership(left, require("BETWEEN", "IN", "LIKE"), true);
            default -> membership(left, operator, false);
        };
    }

    private Term nullTest(Term left) throws InvalidSelectorException {
        boolean negated = accept("NOT") != null;
        require("NULL");
        return Term.condition(left.sql() + (negated ? " is not null" : " is null"));
    }

    private Term membership(Term left, String keyword, boolean negated) throws InvalidSelectorException {
        String not = negated ? "not " : "";
        return switch (keyword) {
            case "IN" -> left.textTest(not + "in (" + strings() + ")");
            case "LIKE" -> left.textTest(not + "like " + Selector.literal(pattern()));
            default -> between(left, negated);
        };
    }

    private Term between(Term value, boolean negated) throws InvalidSelectorException {
        Term low = sum();
        require("AND");
        Term high = sum();
        return Term.condition(negated
                ? value.ordering("<", low).sql() + " or " + value.ordering(">", high).sql()
                : value.ordering(">=", low).sql() + " and " + value.ordering("<=", high).sql());
    }

    private String strings() throws InvalidSelectorException {
        List<String> literals = new ArrayList<>();
        require("(");
        do {
            literals.add(Selector.literal(string()));
        } while (accept(",") != null);
        require(")");
        return String.join(", ", literals);
    }

    /** JMS has no escape character unless the selector names one, and PostgreSQL's is the backslash. */
    private String pattern() throws InvalidSelectorException {
        int[] written = string().codePoints().toArray();
        int[] escape = accept("ESCAPE") == null ? new int[] {-1} : string().codePoints().toArray();
        if (escape.length != 1) {
            throw new InvalidSelectorException("the selector's ESCAPE must be one character");
        }
        StringBuilder pattern = new StringBuilder();
        boolean escaped = false;
        for (int letter : written) {
            if (letter == escape[0] && !escaped) {
                escaped = true;
            } else {
                pattern.append(escaped || letter == '\\' ? "\\" : "").appendCodePoint(letter);
                escaped = false;
            }
        }
        if (escaped) {
            throw new InvalidSelectorException("the selector's pattern ends with its escape character");
        }
        return pattern.toString();
    }

    private Term sum() throws InvalidSelectorException {
        return arithmetic(() -> arithmetic(this::signed, "*", "/"), "+", "-");
    }

    private Term arithmetic(Rule operand, String... operators) throws InvalidSelectorException {
        Term result = operand.parse();
        int outerDepth = depth;
        for (String operator = accept(operators); operator != null; operator = accept(operators)) {
            deepen();
            result = result.arithmetic(operator, operand.parse());
        }
        depth = outerDepth;
        return result;
    }

    private Term signed() throws InvalidSelectorException {
        String sign = accept("+", "-");
        if (sign == null) {
            return primary();
        }
        return Term.of(Term.Type.NUMBER, "(" + sign + nested(this::signed).as(Term.Type.NUMBER) + ")");
    }

    private Term primary() throws InvalidSelectorException {
        return switch (tokens.element().type()) {
            case STRING -> new Term(Term.Type.STRING, Selector.literal(string()) + "::text");
            case NUMBER -> new Term(Term.Type.NUMBER, tokens.remove().text() + "::numeric");
            case IDENTIFIER -> names.valueOf(tokens.remove().text());
            default -> {
                String truth = accept("TRUE", "FALSE");
                if (truth != null) {
                    yield new Term(Term.Type.BOOLEAN, truth);
                } else if (accept("(") == null) {
                    throw unexpected("a value");
                }
                Term inner = nested(this::disjunction);
                require(")");
                yield inner;
            }
        };
    }

    private Term nested(Rule rule) throws InvalidSelectorException {
        deepen();
        Term term = rule.parse();
        depth--;
        return term;
    }

    private void deepen() throws InvalidSelectorException {
        if (++depth > MAX_DEPTH) {
            throw new InvalidSelectorException("the selector is nested more than " + MAX_DEPTH + " deep");
        }
    }

    private String string() throws InvalidSelectorException {
        return expect(SelectorTokens.Type.STRING, "a string");
    }

    private String expect(SelectorTokens.Type type, String description) throws InvalidSelectorException {
        if (tokens.element().type() != type) {
            throw unexpected(description);
        }
        return tokens.remove().text();
    }

    /** Consumes and gives the next token if it is one of these symbols, and else gives null. */
    private String accept(String... symbols) {
        SelectorTokens.Token next = tokens.element();
        boolean matches = next.type() == SelectorTokens.Type.SYMBOL && Arrays.asList(symbols).contains(next.text());
        return matches ? tokens.remove().text() : null;
    }

    private String require(String... symbols) throws InvalidSelectorException {
        String symbol = accept(symbols);
        if (symbol == null) {
            throw unexpected(String.join(" or ", symbols));
        }
        return symbol;
    }

    private InvalidSelectorException unexpected(String wanted) {
        return new InvalidSelectorException("the selector needs " + wanted + " in place of " + tokens.element().text());
    }
}
