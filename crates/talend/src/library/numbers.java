// What Talend's system routines for numbers compute, stated with Java's own methods. The quirks are theirs.

class Numeric {
    static Integer random(Integer least, Integer most) {
        if (most < least) throw new RuntimeException("the range is empty");
        return (int) Math.floor(least + Math.random() * (most - least + 1));
    }

    // Each 9 behind the V of the format is a decimal place.
    static BigDecimal convertString2BigDecimal(String format, String digits) {
        String places = format.contains("V") ? format.substring(format.indexOf("V")).replaceAll("[^9]", "") : "";
        return new BigDecimal(digits).divide(new BigDecimal("1" + places.replace("9", "0")));
    }

    static Float convertImpliedDecimalFormat(String format, String digits) {
        return (float) convertString2BigDecimal(format, digits).doubleValue();
    }
}

class Relational {
    static boolean NOT(boolean value) { return !value; }
}

class Mathematical {
    static double ABS(double value) { return Math.abs(value); }
    static double NEG(double value) { return -value; }
    static double SQRT(double value) { return Math.sqrt(value); }
    static double EXP(double value) { return Math.exp(value); }
    static double LN(double value) { return Math.log(value); }
    static double SIN(double value) { return Math.sin(value); }
    static double COS(double value) { return Math.cos(value); }
    static double TAN(double value) { return Math.tan(value); }
    static double RND(double most) { return Math.random() * most; }
    static double MOD(double left, double right) { return left % right; }
    static int DIV(double left, double right) { return (int) (left / right); }
    static int SDIV(int left, int right) { return left / right; }
    static int BITAND(int left, int right) { return left & right; }
    static int BITOR(int left, int right) { return left | right; }
    static int BITXOR(int left, int right) { return left ^ right; }
    static int BITNOT(int value) { return ~value; }
    static int INT(String text) { return Integer.parseInt(text); }
    static int NUM(String text) { return text.matches("\\d+") ? 1 : 0; }
    static double REAL(String text) { return Double.parseDouble(text); }
    static double SADD(String left, String right) { return REAL(left) + REAL(right); }
    static double SMUL(String left, String right) { return REAL(left) * REAL(right); }
    static String SSUB(String left, String right) { return "" + (REAL(left) - REAL(right)); }
    static String FFLT(double value) { return FFIX(value, 14); }

    static int SCMP(String left, String right) {
        return REAL(left) > REAL(right) ? 1 : REAL(left) == REAL(right) ? 0 : -1;
    }

    static String FFIX(double value, int places) {
        return "" + Math.round(value * Math.pow(10, places)) / Math.pow(10, places);
    }
}

class DataOperation {
    static char CHAR(int digit) { return digit < 0 || digit > 9 ? '\0' : (char) ('0' + digit); }
    static String DTX(int value) { return Integer.toHexString(value); }
    static int XTD(String digits) { return Integer.parseInt(digits, 16); }
    static long FIX(double value) { return Math.round(value); }
}

class ParserUtils {
    static String parseTo_String(String text) { return text; }
    static Integer parseTo_Integer(String text) { return text == null ? null : Integer.valueOf(text); }
    static Long parseTo_Long(String text) { return text == null ? null : Long.valueOf(text); }
    static Short parseTo_Short(String text) { return text == null ? null : Short.valueOf(text); }
    static Byte parseTo_Byte(String text) { return text == null ? null : Byte.valueOf(text); }
    static Float parseTo_Float(String text) { return text == null ? null : Float.valueOf(text); }
    static Double parseTo_Double(String text) { return text == null ? null : Double.valueOf(text); }
    static BigDecimal parseTo_BigDecimal(String text) { return text == null ? null : new BigDecimal(text); }
    static Boolean parseTo_Boolean(String text) { return text == null ? null : text.equals("1") || Boolean.valueOf(text); }

    static Date parseTo_Date(String text, String mask) { return parseTo_Date(text, mask, true); }

    static Date parseTo_Date(String text, String mask, boolean lenient) {
        if (text == null || text.trim().isEmpty()) return null;
        return Primitive.require(Primitive.parseDate(text.trim(), mask, TalendDate.byOffsets(mask) ? "offsets" : "whole", lenient));
    }

    static String parseTo_Number(String text, Character thousands, Character decimal) {
        if (text == null) return null;
        String plain = thousands == null ? text : text.replace("" + thousands, "");
        return decimal == null ? plain : plain.replace("" + decimal, ".");
    }
}

class FormatterUtils {
    static String format_Date(Date date, String mask) { return Primitive.formatDate(date, mask, ""); }
    static String formatUnwithE(Float value) { return plain("" + value); }
    static String formatUnwithE(Double value) { return plain("" + value); }

    static String format_Number(String text, Character thousands, Character decimal) {
        if (text == null) return null;
        String whole = text.replaceAll("\\..*", "");
        String fraction = text.substring(whole.length());
        return (thousands == null ? whole : whole.replaceAll("(?<=[^-])(?=(?:...)+$)", "\\" + thousands))
            + (decimal == null ? fraction : fraction.replace(".", "" + decimal));
    }

    static String plain(String number) { return number.contains("E") ? new BigDecimal(number).toPlainString() : number; }
}

// What tSampleRow does with a computed range such as "1..10,15". It ignores a part that it cannot read.
class SampleRow {
    static boolean isWanted(int position, String ranges) {
        for (String range : ranges.split(",")) {
            if (!range.matches("\\d+(\\.\\.\\d+)?")) continue;
            String[] bounds = range.split("\\.\\.");
            if (position >= Integer.parseInt(bounds[0]) && position <= Integer.parseInt(bounds[bounds.length - 1])) return true;
        }
        return false;
    }
}
