typedef struct { char tag; float2 at; } Item;
