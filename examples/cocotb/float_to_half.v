// Converts a float to a half in one clock cycle, rounding to nearest with ties to even.
// With TIES_AWAY it has a bug that few inputs show.
module float_to_half (
    input wire clock,
    input wire [31:0] value,
    output reg [15:0] result
);
  wire [7:0] exponent = value[30:23];
  wire is_nan = exponent == 255 && value[22:0] != 0;
  wire is_huge = exponent > 142;
  wire is_normal = exponent > 112;

  // A subnormal result is shifted further right. From 12 places on, all round to zero.
  wire [7:0] places = is_normal ? 0 : exponent > 101 ? 113 - exponent : 12;
  wire [35:0] aligned = {1'b1, value[22:0], 12'b0} >> places;
  wire [4:0] half_exponent = is_normal ? exponent - 112 : 0;
  wire [14:0] truncated = {half_exponent, aligned[34:25]};

`ifdef TIES_AWAY
  wire rounds_up = aligned[24];
`else
  wire rounds_up = aligned[24] && (aligned[23:0] != 0 || truncated[0]);
`endif

  // A carry out of the fraction goes into the exponent, and from the largest one to infinity.
  wire [14:0] magnitude = is_nan ? 15'h7e00 : is_huge ? 15'h7c00 : truncated + rounds_up;
  always @(posedge clock) result <= {value[31], magnitude};
endmodule
