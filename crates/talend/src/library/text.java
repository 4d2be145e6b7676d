// What Talend's system routines for text compute, stated with Java's own methods. The quirks are theirs.

class StringHandling {
    static String UPCASE(String text) { return text == null ? null : text.toUpperCase(); }
    static String DOWNCASE(String text) { return text == null ? null : text.toLowerCase(); }
    static String TRIM(String text) { return text == null ? null : text.trim(); }
    static String BTRIM(String text) { return text == null ? null : text.replaceAll("[\\x00-\\x20]+\\z", ""); }
    static String FTRIM(String text) { return text == null ? null : text.replaceAll("\\A[\\x00-\\x20]+", ""); }
    static String DQUOTE(String text) { return text == null ? null : "\"" + text + "\""; }
    static String SQUOTE(String text) { return text == null ? null : "'" + text + "'"; }
    static String SPACE(int times) { return " ".repeat(times); }
    static String STR(char letter, int times) { return ("" + letter).repeat(times); }
    static int LEN(String text) { return text == null ? -1 : text.length(); }
    static int INDEX(String text, String part) { return text == null || part == null ? -1 : text.indexOf(part); }
    static boolean IS_ALPHA(String text) { return text != null && text.matches("\\p{L}*"); }

    static String LEFT(String text, int count) {
        return text == null || count >= text.length() ? text : text.substring(0, count);
    }

    static String RIGHT(String text, int count) {
        return text == null || count >= text.length() ? text : text.substring(text.length() - count);
    }

    static String CHANGE(String text, String pattern, String replacement) {
        return text == null ? null : pattern == null || replacement == null ? text : text.replaceAll(pattern, replacement);
    }

    static String EREPLACE(String text, String pattern, String replacement) {
        return CHANGE(text, pattern, replacement);
    }

    // Occurrences may overlap.
    static int COUNT(String text, String part) {
        if (text == null || part == null) return 0;
        return text.replaceAll("(?=" + quoted(part) + ")", "x").length() - text.length();
    }

    // Whether the characters are in ascending order.
    static boolean ALPHA(String text) {
        if (text == null) return false;
        for (int at = 1; at < text.length(); at++) {
            if (text.charAt(at) < text.charAt(at - 1)) return false;
        }
        return true;
    }

    static String SUBSTR(String text, int start, Integer length) {
        if (text == null || text.isEmpty()) return null;
        if (start > text.length()) return "";
        int begin = start > 0 ? start - 1 : start == 0 ? 0 : Math.max(text.length() + start, 0);
        if (length == null || begin + length > text.length()) return text.substring(begin);
        return length <= 0 ? "" : text.substring(begin, begin + length);
    }

    static String LTRIM(String text) { return LTRIM(text, null); }
    static String RTRIM(String text) { return RTRIM(text, null); }

    static String LTRIM(String text, String letters) {
        return text == null || text.isEmpty() ? null : text.replaceAll("\\A" + anyOf(letters) + "+", "");
    }

    static String RTRIM(String text, String letters) {
        return text == null || text.isEmpty() ? null : text.replaceAll(anyOf(letters) + "+\\z", "");
    }

    static String LPAD(String text, int length) { return LPAD(text, length, " "); }
    static String RPAD(String text, int length) { return RPAD(text, length, " "); }

    static String LPAD(String text, int length, String fill) {
        return text == null || text.isEmpty() || length < 1 ? null : filling(fill, length - text.length()) + text;
    }

    static String RPAD(String text, int length, String fill) {
        return text == null || text.isEmpty() || length < 1 ? null : text + filling(fill, length - text.length());
    }

    // Counts from `start` when it searches forward, and from the text's beginning when it searches backward.
    static Integer INSTR(String text, String part, Integer start, Integer occurrence) {
        if (text == null || text.length() < 2 || part == null || part.isEmpty()) return null;
        int from = start == null || start == 0 ? 1 : start;
        int left = occurrence == null ? 1 : occurrence;
        if (left < 1) throw new IllegalArgumentException("the occurrence must be positive");
        String rest = from < 0 ? text.substring(0, text.length() + from + 1) : text.substring(from - 1);
        int found = -1;
        for (; left > 0; left--) {
            found = from < 0 ? rest.lastIndexOf(part) : rest.indexOf(part, found + 1);
            if (found < 0) break;
            if (from < 0) rest = rest.substring(0, found);
        }
        return found + 1;
    }

    static String quoted(String text) { return "\\Q" + text.replace("\\E", "\\E\\\\E\\Q") + "\\E"; }

    static String anyOf(String letters) {
        return letters == null || letters.isEmpty() ? "[\\x00-\\x20]" : "[" + quoted(letters) + "]";
    }

    static String filling(String fill, int length) {
        return length <= 0 ? "" : (fill == null || fill.isEmpty() ? " " : fill).repeat(length).substring(0, length);
    }
}

class TalendString {
    static String replaceSpecialCharForXML(String text) {
        return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace("'", "&apos;").replace("\"", "&quot;");
    }

    static String checkCDATAForXML(String text) {
        return text.startsWith("<![CDATA[") && text.endsWith("]]>") ? text : replaceSpecialCharForXML(text);
    }

    // A positive side is the left, a negative one the right, and 0 both.
    static String talendTrim(String text, char padding, int side) {
        String run = StringHandling.quoted("" + padding) + "+";
        return text == null ? null : text.replaceAll(side > 0 ? "^" + run : side < 0 ? run + "$" : "^" + run + "|" + run + "$", "");
    }

    // Only for Latin-1, and not all of it by letters.
    static String removeAccents(String text) {
        return Primitive.translate(
            text.replace("Æ", "AE").replace("æ", "ae"),
            "ÀÁÂÃÄÅÇÈÉÊËÌÍÎÏÐÑÒÓÔÕÖ×ØÙÚÛÜÝÞßàáâãäåçèéêëìíîïðñòóôõö÷øùúûüýþÿ",
            "AAAAAACEEEEIIIIDNOOOOO*0UUUUY_Baaaaaaceeeeiiiidnooooo/0uuuuy_y");
    }

    static String getAsciiRandomString(int length) {
        String letters = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
        String text = "";
        while (text.length() < length) {
            int at = (int) (Math.random() * letters.length());
            text += letters.charAt(at);
        }
        return text;
    }
}

// What tReplace calls. A null pattern finds null, and a null replacement needs the whole value to match.
class StringUtils {
    static String replaceAll(String text, String pattern, String replacement) {
        if (pattern == null) return text == null ? replacement : text;
        if (text == null) return null;
        return replacement != null ? text.replaceAll(pattern, replacement) : text.matches(pattern) ? null : text;
    }

    static String replaceAllStrictly(String text, String search, String replacement, boolean whole, boolean exactCase) {
        if (search == null) return text == null ? replacement : text;
        if (text == null) return null;
        if (whole || replacement == null) {
            return (exactCase ? text.equals(search) : text.equalsIgnoreCase(search)) ? replacement : text;
        }
        if (exactCase) return text.replace(search, replacement);
        return text.replaceAll("(?i)" + StringHandling.quoted(search), replacement.replace("\\", "\\\\").replace("$", "\\$"));
    }
}
