// A model of a device that runs `out[i] = 3 * in[i]` four lanes at a time. With UNMASKED, the lanes
// past the end of the launch store too.
module scale;
  localparam GUARD = 16, COUNT = 10, LANES = 4, WORDS = COUNT + 2 * GUARD;
  reg [31:0] in[0:WORDS-1], out[0:WORDS-1];
  reg clock = 0;
  integer first = 0, lane;

  always #1 clock = !clock;
  always @(posedge clock) begin
    for (lane = 0; lane < LANES; lane = lane + 1)
`ifndef UNMASKED
      if (first + lane < COUNT)
`endif
        out[GUARD+first+lane] <= 3 * in[GUARD+first+lane];
    first <= first + LANES;
  end

  initial begin
    $readmemh("dumps/k/in.hex", in);
    $readmemh("dumps/k/out.hex", out);
    wait (first >= COUNT);
    @(negedge clock);
    $writememh("dumps/k/in.out.hex", in);
    $writememh("dumps/k/out.out.hex", out);
    $finish;
  end
endmodule
